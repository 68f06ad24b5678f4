"""The API's description, made from its calls and their shapes."""

from collections import defaultdict
from functools import cache
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from memfabric.web.errors import API
from memfabric.web.rest import CALLS
from memfabric.web.rest.call import Call, Refusal

_SCHEMAS = "#/components/schemas/"
_TEXT = {"type": "string"}
_PATH_PARAMETERS: dict[str, dict[str, object]] = {
    "name": {
        "schema": {**_TEXT, "minLength": 1},
        "example": "family",
        "description": "May start with folders, such as `archive/`.",
    },
    "number": {"schema": {"type": "integer", "minimum": 1}, "example": 1},
}
_IF_MATCH = {
    "name": "If-Match",
    "in": "header",
    "schema": _TEXT,
    "description": "The ETag last read, or `*`.",
}


@cache
def description() -> dict[str, Any]:
    paths: dict[str, dict[str, object]] = defaultdict(dict)
    for call in CALLS:
        paths[API + call.path.replace(":path", "")][call.method.lower()] = _operation(call)
    models: list[type[BaseModel]] = [
        Refusal,
        *(call.gives for call in CALLS),
        *(call.takes for call in CALLS if call.has_body),
    ]
    _, schemas = models_json_schema([(model, "validation") for model in models], ref_template=_SCHEMAS + "{model}")
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "MemFabric",
            "version": "1",
            "description": "A person's memory, as markdown files.",
        },
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": schemas["$defs"],
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _operation(call: Call) -> dict[str, object]:
    parameters = [
        {"name": name, "in": "path", "required": True, **facts}
        for name, facts in _PATH_PARAMETERS.items()
        if f"{{{name}" in call.path
    ]
    if call.needs_version or call.method in ("PATCH", "DELETE"):
        parameters.append({**_IF_MATCH, "required": call.needs_version})
    if not call.has_body:
        fields = call.takes.model_json_schema()["properties"]
        parameters += [{"name": name, "in": "query", "schema": _never_null(each)} for name, each in fields.items()]
    success = {"description": "Done.", **_json(call.gives)}
    if "version" in call.gives.model_fields:
        success["headers"] = {"ETag": {"schema": _TEXT, "description": "The file's version."}}
    return {
        "operationId": call.answer.__name__,
        "summary": call.summary,
        "parameters": parameters,
        **({"requestBody": {"required": True, **_json(call.takes)}} if call.has_body else {}),
        "responses": {
            **{str(status): success for status in call.statuses},
            "4XX": {"description": "Refused. Nothing changed.", **_json(Refusal)},
            "503": {"description": "The disk failed.", **_json(Refusal)},
        },
    }


def _json(model: type[BaseModel]) -> dict[str, object]:
    return {"content": {"application/json": {"schema": {"$ref": _SCHEMAS + model.__name__}}}}


def _never_null(schema: dict[str, Any]) -> dict[str, Any]:
    """A query has no way to say null but to leave the parameter out."""
    if "anyOf" not in schema:
        return schema
    return {**schema["anyOf"][0], **{key: schema[key] for key in schema.keys() - {"anyOf", "default"}}}
