"""Taking arguments as models really send them, and describing them as every client can read."""

import json
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any, Literal, Self, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from memfabric.errors import Invalid


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _forgive_slips(cls, given: Any) -> Any:
        types = {name: field.annotation for name, field in cls.model_fields.items()}
        return forgive_slips(types, {name for name, field in cls.model_fields.items() if field.is_required()}, given)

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
        """Return the schema with no union, reference or title: some clients refuse those, and all pay for them."""
        schema = cls.model_json_schema()
        return _plain(schema, schema.get("$defs", {}))


def forgive_slips(types: Mapping[str, Any], required: Collection[str], given: Any) -> Any:
    """Mend an object with fields of these types where a model or its client has plainly meant the right thing."""
    given = _decoded(given)
    if not isinstance(given, dict):
        return given
    mended = {}
    for name, value in given.items():
        if name in types and name not in required and value in (None, ""):
            continue
        kinds = {get_origin(each) or each for each in (types.get(name), *get_args(types.get(name)))}
        if kinds & {list, Sequence}:
            value = decoded if isinstance(decoded := _decoded(value), list) else [decoded]
        elif kinds & {dict, Mapping}:
            value = _decoded(value)
        elif Literal in kinds:
            value = str(value).lower()
        elif name == "content" and isinstance(value, list | dict | bool):
            value = json.dumps(value, ensure_ascii=False)  # The client took the text for JSON.
        mended[name] = value
    return mended


def _decoded(value: Any) -> Any:
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(value, strict=False)
    return value


def _fault(kind: str, place: tuple[int | str, ...], message: str) -> str:
    name = "".join(f"[{part}]" if isinstance(part, int) else f".{part[:60]}" for part in place).lstrip(".")
    if kind in ("extra_forbidden", "unexpected_keyword_argument"):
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
