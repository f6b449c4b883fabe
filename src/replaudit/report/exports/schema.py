"""The JSON Schema of `audit.json`."""

import json

import msgspec

from replaudit.result import FORMAT, Audit


def render() -> str:
    schema = msgspec.json.schema(Audit)
    audit = schema["$defs"]["Audit"]
    audit["properties"]["format"] = {"const": FORMAT}
    audit["required"].insert(0, "format")
    heading = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return json.dumps(heading | schema, indent=2) + "\n"
