import pytest

from llmkit.core.jobs.judging.condition import Condition


@pytest.mark.parametrize(
    ("plain", "opposite"),
    [
        ("mentions a price", "does not mention a price"),
        ("mentions price", "mentions no price"),
        ("has a date", "doesn’t have a date"),
        ("replies to a mail", "does not reply to a mail"),
        ("is spam", "is not spam"),
        ("Is it urgent?", "Is it not urgent?"),
        ("about sport", "not about sport"),
    ],
)
def test_an_opposite_asks_the_same_question(plain, opposite):
    assert Condition.of(opposite) == (Condition.of(plain).words, True)
    assert not Condition.of(plain).is_negated


@pytest.mark.parametrize(
    "condition",
    ["says that the parcel did not arrive", "is not spam but asks for money", "works no longer", "notes a fault"],
)
def test_a_negation_of_only_a_part_is_left_to_the_model(condition):
    assert Condition.of(condition) == (condition, False)
