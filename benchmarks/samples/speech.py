"""What was said beside what was meant: the questions of Disfl-QA, and passages of Earnings-22."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from benchmarks.samples.drawing import at_random, balanced
from benchmarks.words import aligned, bare, ends_sentence, folded, letters, word_errors
from corpora import earnings
from corpora.clones import Clones

_FEWEST_WORDS, _MOST_WORDS = 70, 200


class Speech(NamedTuple):
    text: str
    wanted: str

    def without_marks(self) -> "Speech":
        return Speech(bare(self.text), self.wanted)


def questions(clones: Clones, count: int) -> list[Speech]:
    """From dev.json, since train.json set weights. A few rows hold a spreadsheet's error in place of a question."""
    rows = json.loads((clones.path("google-research-datasets/Disfl-QA") / "dev.json").read_bytes()).values()
    pairs = dict.fromkeys(Speech(row["disfluent"].strip(), row["original"].strip()) for row in rows)
    usable = (
        pair
        for pair in pairs
        if "#VALUE!" not in pair and len(folded(pair.wanted)) >= 3 and folded(pair.text) != folded(pair.wanted)
    )
    return at_random(usable, count)


def passages(clones: Clones, count: int) -> list[Speech]:
    """Verbatim passages with their edited text, from the calls that set no weight."""
    calls = [call for call in earnings.edited_calls(clones) if call not in earnings.TRAINED]
    cut = (cut_alike(earnings.verbatim(clones, call), earnings.edited(clones, call)) for call in calls)
    return balanced(([each for each in call if _is_fair(each)] for call in cut), count)


def cut_alike(verbatim_turns: list[str], edited_turns: list[str]) -> Iterator[Speech]:
    """Passages of one speaker, cut where both transcripts end a sentence with the same word."""
    said, edited = " ".join(verbatim_turns).split(), " ".join(edited_turns).split()
    turn_of = [number for number, turn in enumerate(verbatim_turns) for _ in turn.split()]
    start, edited_start = 0, 0
    for last, edited_last in aligned(list(map(letters, said)), list(map(letters, edited))):
        if not (ends_sentence(said[last]) and ends_sentence(edited[edited_last])):
            continue
        length, is_one_turn = last + 1 - start, turn_of[start] == turn_of[last]
        if is_one_turn and length < _FEWEST_WORDS:
            continue
        if is_one_turn and length <= _MOST_WORDS:
            yield Speech(" ".join(said[start : last + 1]), " ".join(edited[edited_start : edited_last + 1]))
        start, edited_start = last + 1, edited_last + 1


def _is_fair(passage: Speech) -> bool:
    """There must be something to take out, and the two transcribers must have heard nearly the same words."""
    said, wanted = folded(passage.text), folded(passage.wanted)
    errors, length = word_errors(passage.text, passage.wanted)
    unsaid = sum(word not in said for word in wanted)
    return len(said) - length >= 4 and unsaid <= 0.03 * length and errors <= 0.4 * length
