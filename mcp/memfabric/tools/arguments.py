"""Taking arguments as models really send them, and describing them as every client can read."""

import json
from contextlib import suppress
from typing import Any, Self, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from memfabric.errors import Invalid


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _forgive_slips(cls, given: Any) -> Any:
        given = _decoded(given)
        if not isinstance(given, dict):
            return given
        mended = {}
        for name, value in given.items():
            field = cls.model_fields.get(name)
            if field and not field.is_required() and value in (None, ""):
                continue
            kinds = (
                {get_origin(each) or each for each in (field.annotation, *get_args(field.annotation))} if field else ()
            )
            if list in kinds:
                value = decoded if isinstance(decoded := _decoded(value), list) else [decoded]
            elif dict in kinds:
                value = _decoded(value)
            elif name == "content" and isinstance(value, list | dict | bool):
                value = json.dumps(value, ensure_ascii=False)  # The client took the text for JSON.
            mended[name] = value
        return mended

    @classmethod
    def parse(cls, given: dict[str, Any]) -> Self:
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            faults = [_fault(each["type"], each["loc"], each["msg"]) for each in error.errors()[:5]]
            names = ", ".join(cls.model_fields)
            takes = (f"The arguments are {names}.") if names else ("It takes no arguments.")
            raise Invalid(f"{' '.join(faults)} {takes}") from None

    @classmethod
    def input_schema(cls) -> dict[str, Any]:
        """With no union, reference or title: some clients refuse those, and all pay for them."""
        schema = cls.model_json_schema()
        return _plain(schema, schema.get("$defs", {}))


def _decoded(value: Any) -> Any:
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(value, strict=False)
    return value


def _fault(kind: str, place: tuple[int | str, ...], message: str) -> str:
    name = "".join(f"[{part}]" if isinstance(part, int) else f".{part[:60]}" for part in place).lstrip(".")
    if kind == "extra_forbidden":
        return f"There is no argument {name}."
    if kind == "missing":
        return f"{name} is missing."
    return f"{name}: {message}."


def _plain(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    if "$ref" in schema:
        return _plain(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if "anyOf" in schema:
        return _plain(schema["anyOf"][0], definitions)
    plain: dict[str, Any] = {
        key: schema[key] for key in ("type", "enum", "required", "additionalProperties") if key in schema
    }
    if "items" in schema:
        plain["items"] = _plain(schema["items"], definitions)
    if "properties" in schema:
        plain["properties"] = {name: _plain(each, definitions) for name, each in schema["properties"].items()}
    return plain
