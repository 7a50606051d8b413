import pytest

from llmkit import Choose


def test_choices_are_scored_whole(able_engine):
    choice = Choose("Is this review positive or negative?", ["positive", "negative"]).run(
        able_engine, "Awful. It broke at once."
    )
    assert choice.text == "negative" and choice.probability > 0.6
    assert sum(choice.probabilities.values()) == pytest.approx(1)
