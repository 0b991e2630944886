"""`oracle schema`: the JSON Schemas of the formats that the oracle reads and writes. Each title gives the version."""

import json
from importlib.resources import files
from typing import Any

from refjit.model.errors import BadInput

_SCHEMAS = files(__package__).joinpath("schemas")


def schema_names() -> list[str]:
    return sorted(file.name.removesuffix(".json") for file in _SCHEMAS.iterdir() if file.name.endswith(".json"))


def schema(name: str) -> dict[str, Any]:
    if name not in schema_names():
        raise BadInput(f"there is no schema named {name!r}; there are {', '.join(schema_names())}")
    document: dict[str, Any] = json.loads(_SCHEMAS.joinpath(f"{name}.json").read_bytes())
    return document
