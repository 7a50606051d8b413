"""JSON Schemas that people wrote: the parameters of functions (BFCL), and files from GitHub."""

import json
import re
from typing import Any

from jsonschema import Draft7Validator, SchemaError
from jsonschema.protocols import Validator
from jsonschema.validators import validator_for
from referencing import Registry

from benchmarks.samples.drawing import at_random, balanced, files
from corpora.clones import Clones

Schema = dict[str, Any]
_MOST_CHARACTERS = 6000
_PYTHON_TYPES = {"dict": "object", "float": "number", "tuple": "array"}


def validator(schema: Schema) -> Validator:
    """With an empty registry it never fetches a reference."""
    return validator_for(schema, default=Draft7Validator)(schema, registry=Registry())


def of_functions(clones: Clones, count: int) -> list[Schema]:
    """Those with two parameters or more."""
    folder = clones.path("ShishirPatil/gorilla") / "berkeley-function-call-leaderboard/bfcl_eval/data"
    rows = (folder / "BFCL_v4_live_simple.json").read_bytes().splitlines()
    distinct = dict.fromkeys(json.dumps(json.loads(row)["function"][0]["parameters"]) for row in rows)
    schemas = (json.loads(text, object_hook=_with_json_type) for text in distinct)
    return at_random((each for each in schemas if _is_usable(each) and _has_sound_parameters(each)), count)


def _with_json_type(part: Schema) -> Schema:
    """The leaderboard names types as Python does."""
    if part.get("type") == "any":
        del part["type"]
    elif isinstance(part.get("type"), str):
        part["type"] = _PYTHON_TYPES.get(part["type"], part["type"])
    return part


def _has_sound_parameters(schema: Schema) -> bool:
    """Some have an enum of strings for a number or a list, which nothing can satisfy."""
    parts = schema["properties"].values()
    return len(parts) >= 2 and all(validator(part).is_valid(value) for part in parts for value in part.get("enum", []))


def from_github(clones: Clones, count: int) -> list[Schema]:
    """Half have 10 to 29 keys in all, and half 30 to 99. Schemas with the same properties count as one."""
    paths = files(clones.path("sdbs-uni-p/json-schema-corpus"), "json_schema_corpus/pp_*00.json")
    usable = filter(_is_usable, (json.loads(path.read_bytes()) for path in paths))
    distinct = {frozenset(schema["properties"]): schema for schema in usable}.values()
    sizes = (range(10, 30), range(30, 100))
    return balanced(([schema for schema in distinct if _keys(schema) in size] for size in sizes), count)


def _keys(part: object) -> int:
    if isinstance(part, dict):
        return len(part) + sum(map(_keys, part.values()))
    return sum(map(_keys, part)) if isinstance(part, list) else 0


def _is_usable(schema: Any) -> bool:
    """A reference to another file could be followed only over the network."""
    text = json.dumps(schema)
    if not isinstance(schema, dict) or not schema.get("properties") or len(text) > _MOST_CHARACTERS:
        return False
    try:
        validator_for(schema, default=Draft7Validator).check_schema(schema)
    except SchemaError:
        return False
    return not re.search(r'"\$ref": "(?!#)', text)
