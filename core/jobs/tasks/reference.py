"""Which of the tasks so far a later clause speaks of."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from llmkit.core.jobs.tasks import dates
from llmkit.core.jobs.tasks.candidate import Candidate
from llmkit.core.jobs.tasks.phrasing import Phrasing
from llmkit.core.jobs.tasks.standing import Entry, Standing
from llmkit.core.language.spelling import keys, stem

# How many sentences back "that" can mean a task. A whole meeting has too much else that it could mean.
_REACH = 7
_REACH_IN_WHOLE_MEETING = 2


@dataclass(frozen=True)
class Clause:
    sentence: Candidate
    position: int
    """The index of its sentence."""
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.sentence.tidy[self.start : self.end].rstrip(" .!")

    @property
    def phrasing(self) -> Phrasing:
        return self.sentence.phrasing

    @property
    def is_question(self) -> bool:
        return self.text.endswith("?") or bool(self.phrasing.later.unmarked_question.match(self.text))

    @cached_property
    def topic(self) -> set[str]:
        """What it is about, less its date."""
        telling = naming_words(dates.without_due(self.text, self.phrasing.language), self.phrasing)
        return self.phrasing.subject(" ".join(telling))

    @property
    def is_new_business(self) -> bool:
        """Whether it asks about something, or for something, that does not go back to what was said before."""
        phrasing, directive = self.phrasing, self.sentence.directive
        if phrasing.words.pointer.search(self.text):
            return False
        if self.is_question and phrasing.later.whole_question.match(self.text):
            return True
        if not directive:
            return False
        is_dated = phrasing.imperative(directive.action) and dates.find_due(directive.action, phrasing.language)
        return bool(is_dated) or phrasing.is_work(directive.action)

    def is_in_voice_of(self, entry: Entry) -> bool:
        """Whether it comes from who stated the task."""
        return not self.sentence.is_spoken or entry.task.speaker in (self.sentence.passage.speaker, None)

    def only_explains(self, entry: Entry) -> bool:
        """Whether it gives the reason for the task: "They are no longer needed", after "Delete the old logs"."""
        later, directive = self.phrasing.later, entry.directive
        if later.own_refusal.match(self.text):  # "Please go to the fair. I won't be going."
            return self.is_in_voice_of(entry) and bool(directive and (directive.is_listeners or directive.name))
        text, wording = self.text, entry.task.task
        if later.ones_own.match(wording) and any(map(entry.has_past_verb, keys(text))):
            return not self.phrasing.words.persons.intersection(map(stem, keys(text)))  # Unlike "you signed it".
        if not later.state.search(text) or later.limiting.match(text) or any(map(entry.has_verb, keys(text))):
            return False
        if later.reacting.match(wording) or (later.getting_rid.match(wording) and later.unneeded.search(text)):
            return True
        goes_on = self.is_in_voice_of(entry) and self.position == entry.position + 1
        return goes_on and not later.turning.search(self.sentence.text)

    def mentions(self, entry: Entry) -> bool:
        verbs = (key for key in keys(self.text) if key not in self.phrasing.words.vague)
        return bool(self.topic & entry.objects) or any(map(entry.has_verb, verbs))


def clauses(sentence: Candidate, position: int) -> list[Clause]:
    cuts = sentence.phrasing.later.between_clauses.matches(sentence.tidy)
    starts, ends = [0, *(cut.end() for cut in cuts)], [*(cut.start() for cut in cuts), len(sentence.tidy)]
    return [Clause(sentence, position, start, end) for start, end in zip(starts, ends, strict=True)]


def naming_words(text: str, phrasing: Phrasing) -> list[str]:
    """The words that could name a task. "Well, that one" has none, and "the spare room" has two."""
    return [key for key in keys(phrasing.later.remark.removed_from(text)) if stem(key) not in phrasing.later.not_naming]


class References:
    def __init__(self, found: Sequence[Candidate], standing: Standing, *, in_whole_meeting: bool) -> None:
        self._found, self._standing, self._in_whole_meeting = found, standing, in_whole_meeting
        self._reach = _REACH_IN_WHOLE_MEETING if in_whole_meeting else _REACH

    def task_meant(self, clause: Clause, words: str, *, past_reasons: bool) -> Entry | None:
        """The one that has all of these words, or that they point to.

        With `past_reasons`, other talk may stand between: "Book a van. Lee has a trailer. So scrap that."
        """
        entry = self._named_or_pointed_to(clause, words, past_reasons=past_reasons)
        return None if entry is None or clause.only_explains(entry) else entry

    def _named_or_pointed_to(self, clause: Clause, words: str, *, past_reasons: bool) -> Entry | None:
        named = naming_words(words, clause.phrasing)
        recent = self.recent(clause)
        if not named:
            return self._spoken_of_last(clause, recent, past_reasons=past_reasons and not self._in_whole_meeting)
        if set(named) <= clause.phrasing.later.earliest and len(recent) > 1:
            return recent[0]
        subject = clause.phrasing.subject(" ".join(named))
        earlier = [entry for entry in self._standing.with_words(subject, clause.position) if subject & entry.objects]
        found = dict.fromkeys([*earlier, *recent])
        fitting = [entry for entry in found if entry.is_named_by(named)]
        if len(fitting) == 1:
            return fitting[0]
        return self._spoken_of_last(clause, fitting, past_reasons=True)

    def recent(self, clause: Clause) -> list[Entry]:
        return [entry for entry in self._standing.since(clause.position - self._reach) if entry.can_change]

    def _spoken_of_last(self, clause: Clause, entries: list[Entry], *, past_reasons: bool) -> Entry | None:
        """None if that is a task outside `entries`, or if the talk has moved on to something else."""
        near = self._standing.since(clause.position - self._reach)
        # A reason that only the model took for a task must not draw the pointer to itself.
        near = [entry for entry in near if entry.directive or entry.is_marked] or near
        has_other_talk = False
        for earlier in self._before(clause) if entries else ():
            meant = [entry for entry in near if entry.revised_at == earlier.position]
            if not meant and (meant := [entry for entry in near if entry.position == earlier.position]):
                # A reason that names neither of two tasks in a row may be about either.
                meant += [entry for entry in near if has_other_talk and entry.position == earlier.position - 1]
            meant = meant or [entry for entry in near if earlier.mentions(entry)]
            if meant:
                meant = [entry for entry in meant if entry in entries or not entry.can_change]
                return meant[0] if len(meant) == 1 and meant[0].can_change else None
            if earlier.topic:
                if not past_reasons or (earlier.is_new_business and earlier.position < clause.position):
                    return None
                has_other_talk = True
        return None

    def _before(self, clause: Clause) -> Iterator[Clause]:
        """The latest first."""
        for position in range(clause.position, max(clause.position - self._reach, 0) - 1, -1):
            for earlier in reversed(clauses(self._found[position], position)):
                if position < clause.position or earlier.start < clause.start:
                    yield earlier
