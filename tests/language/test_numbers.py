import pytest

from llmkit.core.language.numbers import stated_numbers


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("It costs $1,250.50.", {1250.5}),
        ("Es kostet 1.250,50 Euro.", {1250.5}),
        ("1.250", {1.25, 1250}),
        ("a table for twenty-one", {21}),
        ("down to -4 tonight", {-4, 4}),
        ("on 3.5.2026", {3, 5, 2026}),
        ("nothing here", set()),
    ],
)
def test_each_reading_of_a_number_counts(text, numbers):
    assert set(map(float, stated_numbers(text))) == numbers
