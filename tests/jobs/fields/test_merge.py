from llmkit.core.engine.quoting.values import Value, plain
from llmkit.core.jobs.fields.merge import disputed_excerpts, merged
from llmkit.core.language.locate import Span


def at(data, start):
    return Value(data, Span(start, start + 3))


def test_each_window_adds_what_it_found():
    first, second = {"a": at("x", 0), "b": Value()}, {"a": Value(), "b": at(2, 50)}
    assert plain(merged([first, second], Value())) == {"a": "x", "b": 2}


def test_an_item_in_the_overlap_comes_once_and_whole():
    first = [{"name": at("nut", 0), "price": at(1, 5)}, {"name": at("nut", 10), "price": Value()}]
    second = [{"name": at("nut", 10), "price": at(2, 15)}, {"name": at("nut", 20), "price": at(1, 25)}]
    assert [line["price"] for line in plain(merged([first, second], Value()))] == [1, 2, 1]


def test_rival_values_are_put_to_the_model_or_else_noted():
    text = "sub" + "." * 1000 + "sum" + "." * 1000
    trees = [{"total": at("sub", 0)}, {"total": at("sum", 1003)}]
    excerpts = disputed_excerpts(trees, text)
    assert "sub" in excerpts and "sum" in excerpts and len(excerpts) < 500
    assert merged(trees, {"total": at("sum", 1003)}) == trees[1]
    assert "2 different values" in merged(trees, Value())["total"].note
