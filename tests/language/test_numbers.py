import pytest

from llmkit.core.language.numbers import decimal_mark, stated_numbers


@pytest.mark.parametrize(
    ("text", "sizes"),
    [
        ("It costs $1,250.50.", {1250.5}),
        ("Es kostet 1.250,50 Euro.", {1250.5}),
        ("CHF 1'250.50", {1250.5}),
        ("Rs 1,25,000", {125000}),
        ("1.250", {1.25, 1250}),
        ("2 500", {2500, 2, 500}),
        ("3.5M users", {3.5, 3500000}),
        ("a table for twenty-one", {21}),
        ("on 3.5.2026", {3, 5, 2026}),
        ("nothing here", set()),
    ],
)
def test_each_reading_of_a_number_counts(text, sizes):
    assert {float(size) for number in stated_numbers(text) for size in number.sizes} == sizes


@pytest.mark.parametrize(("text", "mark"), [("1,50 and 1.250", ","), ("1.50 and 1,250", "."), ("1.250", None)])
def test_the_other_numbers_show_the_decimal_mark(text, mark):
    assert decimal_mark(text) == mark
