"""What a later sentence does to a task: it calls it off, adds a remark, or gives it another day or owner.

Patterns find these changes, since a small model cannot tell them from news about other things. Where they are in
doubt, the later words are added in brackets, which loses nothing if they are wrong.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import NamedTuple

from llmkit.core.jobs.tasks import dates
from llmkit.core.jobs.tasks.candidate import Candidate
from llmkit.core.jobs.tasks.owners import Owners
from llmkit.core.jobs.tasks.task_list import Entry, TaskList
from llmkit.core.language.spelling import keys

# How many sentences back "that" can mean a task. A whole meeting has too much else that it could mean.
_REACH, _REACH_IN_WHOLE_MEETING = 7, 2


class Clause(NamedTuple):
    sentence: Candidate
    position: int
    """The index of its sentence."""
    text: str


class LaterChanges:
    """Each rule changes the task that a clause means and returns it, or returns None."""

    def __init__(
        self, found: Sequence[Candidate], tasks: TaskList, owners: Owners, today: date, *, in_whole_meeting: bool
    ) -> None:
        self._found, self._tasks, self._owners, self._today = found, tasks, owners, today
        self._reach = _REACH_IN_WHOLE_MEETING if in_whole_meeting else _REACH

    def apply(self, index: int) -> list[Entry]:
        """The tasks that this sentence has changed. It changes none if the next speaker says no to it."""
        sentence, changed = self._found[index], []
        replies = [each for each in self._found[index + 1 : index + 2] if each.passage is not sentence.passage]
        is_overruled = sentence.is_spoken and any(each.phrasing.later.overruling.match(each.tidy) for each in replies)
        if sentence.marked or not self._tasks.entries or is_overruled:
            return []
        rules = (self._call_off, self._limit, self._hand_over, self._move)
        for text in sentence.phrasing.later.between_clauses.split(sentence.tidy):
            clause = Clause(sentence, index, text.rstrip(" .!"))
            if entry := next(filter(None, (rule(clause) for rule in rules)), None):
                entry.revised_at = index
                changed.append(entry)
        return changed

    def _call_off(self, clause: Clause) -> Entry | None:
        """A task that was not named outright stays among the unsure ones, so that nothing vanishes on a guess."""
        words, later = clause.sentence.phrasing.words, clause.sentence.phrasing.later
        on_hold = later.holding.search(clause.text)
        cue = on_hold or words.calling_off.search(clause.text) or later.withdrawing.search(clause.text)
        if not cue or words.only_supposing.search(clause.sentence.tidy):
            return None
        if words.before_supposed.search(clause.text[: cue.start()]):  # "Make sure it is done" leaves it open.
            return None
        about = clause.text
        for pattern in (later.until, later.holding, later.withdrawing, words.calling_off, words.around_calling_off):
            about = pattern.removed_from(about)
        said = later.remark.removed_from(clause.text)
        if not (entry := self._meant(clause, about, past_reasons=bool(later.deciding.search(clause.text)))):
            # It may still be about a part of a task: "Do not pay the plumber in cash".
            partly = [each for each in self._tasks.since(clause.position - self._reach) if each.is_mentioned_in(said)]
            return _with_remark(partly[0], said) if len(partly) == 1 else None
        # "Delete the old logs. They are no longer needed." gives a reason, and "Forget the milk" leaves the eggs.
        may_be_reason = later.state.search(clause.text) and not any(map(entry.has_verb, keys(clause.text)))
        if on_hold or later.until.search(clause.text) or may_be_reason or later.between_parts.search(entry.task.task):
            return _with_remark(entry, said)
        entry.is_called_off, entry.is_doubted = bool(entry.phrasing.naming_words(about)), True
        return entry

    def _limit(self, clause: Clause) -> Entry | None:
        """A clause that is no sentence alone, and so goes on from the task: "Only the paid accounts, though"."""
        later, is_last = clause.sentence.phrasing.later, clause.sentence.tidy.rstrip(" .!").endswith(clause.text)
        if not (is_last and (found := later.limiting.match(clause.text))):
            return None
        entry = self._meant(clause, "", past_reasons=found.start("limit") > 0)
        return entry and _with_remark(entry, clause.text[found.start("limit") :])

    def _move(self, clause: Clause) -> Entry | None:
        """A clause that sets a day, and says nothing else: "So push that to Thursday"."""
        phrasing = clause.sentence.phrasing
        cue = phrasing.words.correction.match(clause.text)
        text = phrasing.words.denied_date.removed_from(clause.text[cue.end() if cue else 0 :])
        if not (due := dates.find_due(text, phrasing.language, is_deadline=True)) or phrasing.negations(text):
            return None
        sets_day = phrasing.later.new_day.search(clause.text.replace(due.text, "_")) and not text.endswith("?")
        if not (sets_day or phrasing.words.correction.match(clause.sentence.tidy)):
            return None
        if entry := self._meant(clause, phrasing.later.around_new_day.removed_from(text.replace(due.text, ""))):
            entry.task = dates.with_due(entry.task, due, clause.sentence.day(self._today))
        return entry

    def _hand_over(self, clause: Clause) -> Entry | None:
        """A clause that says who does it, and nothing else: "I'll take that one", "So Aisha is doing it instead"."""
        sentence, phrasing, later = clause.sentence, clause.sentence.phrasing, clause.sentence.phrasing.later
        found = later.new_owner.match(text := dates.without_due(clause.text, phrasing.language))
        if not found or phrasing.negations(text):
            return None
        name, work = found["named"] or found["given_to"], found["work"] or ""
        owner = self._owners.full_name(name) if name else self._owners.author(sentence)
        entry = self._meant(clause, later.around_new_owner.removed_from(work or found["given"]))
        if not entry or not owner or (name and not (sentence.is_name(name) and phrasing.may_be_name(name))):
            return None
        # After "Ann will draft it", "Bo will send it" is further work.
        is_volunteer = sentence.is_spoken and (not entry.task.owner or entry.task.speaker != sentence.passage.speaker)
        is_own_work = entry.task.owner in (None, owner) and entry.has_verb(work.partition(" ")[0])
        takes_it_on = is_volunteer and (is_own_work or later.taking_on.match(work))
        if not (takes_it_on or later.in_their_place.search(clause.text)):
            return None
        entry.task, entry.is_refused = replace(entry.task, owner=owner), False
        if due := dates.find_due(clause.text, phrasing.language):
            entry.task = dates.with_due(entry.task, due, sentence.day(self._today))
        return entry

    def _meant(self, clause: Clause, words: str, *, past_reasons: bool = True) -> Entry | None:
        """The one task that has all of these words, or that they point to."""
        named = clause.sentence.phrasing.naming_words(words)
        earliest = 0 if named and not clause.sentence.is_spoken else clause.position - self._reach
        fitting = [each for each in self._tasks.since(earliest) if not named or each.is_named_by(named)]
        if named and len(fitting) == 1:
            return fitting[0]
        return self._spoken_of_last(clause, fitting, past_reasons=past_reasons and self._reach == _REACH)

    def _spoken_of_last(self, clause: Clause, entries: list[Entry], *, past_reasons: bool) -> Entry | None:
        """With `past_reasons`, other talk may stand between: "Book a van. Lee has a trailer. So scrap that."."""
        own = clause.sentence.tidy.partition(clause.text)[0]
        for position in range(clause.position, max(clause.position - self._reach, 0) - 1, -1):
            earlier = self._found[position]
            said = own if position == clause.position else earlier.tidy
            naming = earlier.phrasing.naming_words(dates.without_due(said, earlier.phrasing.language))
            topic = earlier.phrasing.subject(" ".join(naming))
            stated = [entry for entry in entries if position in (entry.position, entry.revised_at)]
            if meant := stated or [entry for entry in entries if topic & entry.objects]:
                return meant[0] if len(meant) == 1 else None
            if topic and (not past_reasons or said.endswith("?") or earlier.phrasing.directive(said)):
                break
        return None


def _with_remark(entry: Entry, remark: str) -> Entry:
    """It is added in brackets, unless it repeats what stands there already, as an answer often does."""
    phrasing, wording = entry.phrasing, entry.task.task
    if phrasing.subject(remark).isdisjoint(phrasing.content(wording.partition(" (")[2])):
        remark = phrasing.later.after_limit.removed_from(remark)
        entry.task = replace(entry.task, task=f"{wording} ({remark[:1].lower()}{remark[1:]})")
    return entry
