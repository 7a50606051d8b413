"""The drafts here stand for what a model wrote."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llmkit import Completion, IncompleteOutputError
from llmkit.core.engine.constraints.schema import JsonSchema
from llmkit.core.engine.constraints.schema_text import as_json
from llmkit.core.engine.quoting.grounding import Grounding
from llmkit.core.engine.quoting.values import places, with_data
from llmkit.core.language.locate import Source

TEXT, NUMBER = {"type": ["string", "null"]}, {"type": ["number", "null"]}
DATE = {"type": ["string", "null"], "format": "date"}


def grounded(fields, text, draft, *, quote=True, required=None):
    schema = JsonSchema(as_json({"properties": fields, "required": list(fields) if required is None else required}))
    tree = Grounding(schema, Source(text), quote).tree(draft)
    return with_data(Completion("", "eos", 0, 0, 0), tree, schema), places(tree, text)


def value_of(schema, text, written, **options):
    return grounded({"x": schema}, text, {"x": written}, **options)[0].data["x"]


@given(st.text("ab1 .,\n北é-", max_size=20), st.text("abAB12 .,北e-", max_size=12))
def test_a_quoted_string_is_the_texts_own_or_null(text, written):
    reply, found = grounded({"x": TEXT}, text, {"x": written})
    assert [text[place.start : place.end] for place in found] == [each for each in [reply.data["x"]] if each]


@pytest.mark.parametrize(
    ("schema", "text", "written", "quoted", "unquoted"),
    [
        (TEXT, "Sold by ACME\nLTD today", "Acme Ltd", "ACME\nLTD", "Acme Ltd"),
        (TEXT, "Sold by ACME", "Globex", None, "Globex"),
        (NUMBER, "Summe 1.240,50 EUR", "1.240,50", 1240.5, 1240.5),
        (NUMBER, "Refund (86.20)", 86.2, -86.2, -86.2),
        (NUMBER, "2 items at 3.00", 6, None, 6),
        (DATE, "Paid on 23/11/20.", "23/11/20", "2020-11-23", "2020-11-23"),
        (DATE, "Paid on 23/11/20.", "2311-10-20", None, None),
        ({"type": ["integer", "null"], "maximum": 50}, "900 euros", "900", None, None),
        ({"enum": ["big", "small"]}, "A huge dog", "big", "big", "big"),
    ],
)
def test_only_quote_holds_a_value_to_the_text(schema, text, written, quoted, unquoted):
    assert value_of(schema, text, written) == quoted
    assert value_of(schema, text, written, quote=False) == unquoted


def test_a_date_that_could_be_two_days_is_null_with_a_note():
    reply, _ = grounded({"due": DATE}, "Due 03/04/2026", {"due": "03/04/2026"})
    assert reply.data == {"due": None} and "--date-order" in reply.notes[0]
    with pytest.raises(IncompleteOutputError, match="--date-order"):
        value_of({"type": "string", "format": "date"}, "Due 03/04/2026", "03/04/2026")


def test_an_absent_value_is_null_or_left_out_or_else_empty():
    text = {"type": "string"}
    inner = {"properties": {"x": text, "y": text}, "required": ["x"]}
    fields = {"a": TEXT, "b": text, "c": text, "d": {"items": text}, "e": {"anyOf": [inner, {"type": "null"}]}}
    draft = {"a": "", "b": None, "c": "unknown", "d": ["", "z", "q"], "e": {"x": None, "y": ""}}
    assert grounded(fields, "z", draft, required=["a", "c"])[0].data == {"a": None, "c": "", "d": ["z"], "e": None}


def test_each_line_of_an_invoice_has_its_own_place():
    text = "Bolt 2.00\nNut 2.00\nBolt 2.00\nTotal 2.00"
    bolt, nut = {"name": "Bolt", "price": "2.00"}, {"name": "Nut", "price": "2.00"}
    fields = {"total": NUMBER, "lines": {"items": {"properties": {"name": TEXT, "price": NUMBER}}}}
    reply, found = grounded(fields, text, {"total": 2, "lines": [bolt, nut, bolt, nut]})
    assert [line["name"] for line in reply.data["lines"]] == ["Bolt", "Nut", "Bolt"]
    lines = {place.field: place.line for place in found}
    assert [lines[name] for name in ("total", "lines[0].price", "lines[1].price", "lines[2].price")] == [4, 1, 2, 3]
