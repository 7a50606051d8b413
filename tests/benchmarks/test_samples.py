from collections import Counter

from benchmarks.samples.drawing import balanced, evenly
from benchmarks.samples.speech import cut_alike
from benchmarks.samples.tasks import UNSEEN_TEAMS
from training.tasks.documents import AMI_TEAMS


def test_a_sample_and_an_even_part_of_it_are_balanced():
    groups = [[f"{label}{number}" for number in range(30)] for label in "ab"]
    rows = balanced(groups, 20)
    assert rows == balanced(groups, 20) and len(set(rows)) == 20
    assert Counter(row[0] for row in evenly(rows, 10)) == {"a": 5, "b": 5}


def test_a_passage_has_one_speaker_and_the_same_sentences_on_both_sides():
    said = " ".join(f"Uh, item {number} rose." for number in range(20))
    (passage,) = cut_alike(["Next question.", said], ["Next question.", said.replace("Uh, i", "I")])
    assert passage.wanted == passage.text.replace("Uh, i", "I") and "question" not in passage.text


def test_no_scored_team_set_a_weight():
    assert set(UNSEEN_TEAMS).isdisjoint(AMI_TEAMS)
