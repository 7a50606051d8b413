import json

import pytest

from llmkit import UsageError
from llmkit.core.engine.constraints import schema


@pytest.mark.parametrize("keyword", ["$ref", "$dynamicRef"])
def test_a_schema_whose_references_double_is_given_up(monkeypatch, keyword):
    monkeypatch.setattr(schema, "MAX_VALIDATION_SECONDS", 0.1)
    links = {f"d{n}": {"allOf": [{keyword: f"#/$defs/d{n + 1}"}] * 2} for n in range(40)}
    with pytest.raises(UsageError, match="limit"):
        schema.JsonSchema(json.dumps({"$defs": {**links, "d40": True}, "$ref": "#/$defs/d0"})).parse("1")
