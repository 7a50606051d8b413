"""A later clause that calls a task off, reports it done, puts it on hold or limits it."""

import re
from dataclasses import replace

from llmkit.core.jobs.tasks import dates
from llmkit.core.jobs.tasks.clarity import DOUBT
from llmkit.core.jobs.tasks.reference import Clause, References, clauses, naming_words
from llmkit.core.jobs.tasks.standing import Entry
from llmkit.core.language.spelling import keys


class Withdrawals:
    """Each public method changes the task that the clause means, and returns it. It returns None if there is none."""

    def __init__(self, references: References) -> None:
        self._references = references

    def forbid(self, clause: Clause) -> Entry | None:
        """A "don't" with the task's own verb, which may hold only for now, or only for a part."""
        phrasing, words, later = clause.phrasing, clause.phrasing.words, clause.phrasing.later
        if not (cue := later.prohibition.match(clause.text)):
            return None
        action = clause.text[cue.end() :].strip()
        if not action and not words.correction.match(clause.sentence.tidy):
            return None  # In speech, a bare "Don't" is mostly the start of a sentence that broke off.
        until = later.until.search(action)
        forbidden = action[: until.start() if until else None].strip()
        verb = "" if later.doing_that.fullmatch(forbidden) else forbidden.partition(" ")[0].lower()
        entry = self._references.task_meant(clause, forbidden if verb else "", past_reasons=False)
        if entry and (not verb or entry.has_verb(verb)) and not dates.find_due(forbidden, phrasing.language):
            return _put_on_hold(entry, clause) if until else _call_off(entry, clause, forbidden if verb else "")
        with_verb = [entry for entry in self._references.recent(clause) if verb and entry.has_verb(verb)]
        is_pointer = words.pointer.match(forbidden.partition(" ")[2])
        meant = [entry for entry in with_verb if is_pointer or clause.topic & entry.objects]
        return _limit(meant[0], clause.text[cue.start("cue") :]) if len(meant) == 1 else None

    def hold(self, clause: Clause) -> Entry | None:
        later = clause.phrasing.later
        cue = later.holding.search(clause.text)
        if not cue or _is_only_supposed(clause, cue):
            return None
        about = later.holding.removed_from(later.until.removed_from(clause.text))
        entry = self._references.task_meant(clause, about, past_reasons=_is_a_decision(clause))
        return entry and _put_on_hold(entry, clause)

    def call_off(self, clause: Clause) -> Entry | None:
        phrasing, words, later = clause.phrasing, clause.phrasing.words, clause.phrasing.later
        cue = words.calling_off.search(clause.text) or later.withdrawing.search(clause.text)
        if not cue or _is_only_supposed(clause, cue):
            return None
        about = words.calling_off.removed_from(later.withdrawing.removed_from(clause.text))
        about = words.around_calling_off.removed_from(about)
        entry = self._references.task_meant(clause, about, past_reasons=_is_a_decision(clause))
        # "They are no longer needed" is the very reason for "Delete the old logs".
        if not entry or (later.getting_rid.match(entry.task.task) and later.unneeded.search(clause.text)):
            return None
        if (report := later.other_report.search(clause.text)) and not entry.has_past_verb(report["verb"].lower()):
            return None
        if later.until.search(clause.text) and not phrasing.calls_off(clause.text):
            return _put_on_hold(entry, clause)
        return _call_off(entry, clause, about)

    def report_done(self, clause: Clause) -> Entry | None:
        """The task's verb in the past, as news: "Oh, Lee paid it this morning". A failed try reads much the same."""
        words, later, sentence = clause.phrasing.words, clause.phrasing.later, clause.sentence
        if later.unfinished.search(sentence.tidy) or _is_only_supposed(clause, None):
            return None
        for entry in self._references.recent(clause):
            said = keys(words.around_calling_off.removed_from(later.when_done.removed_from(clause.text)))
            at = next((at for at, key in enumerate(said) if entry.has_past_verb(key)), None)
            is_answer = sentence.is_spoken and sentence.passage.speaker != entry.task.speaker
            if at is None or not (is_answer or later.as_news.search(sentence.tidy)):
                continue
            is_passive = at > 0 and later.before_participle.fullmatch(said[at - 1])
            about = said[max(at - 3, 0) : at - 1] if is_passive else said[at + 1 :]
            is_whole = is_passive or about or later.as_news.search(clause.text)
            if is_whole and entry is self._references.task_meant(
                clause, " ".join([said[at], *about]), past_reasons=True
            ):
                return _call_off(entry, clause, " ".join(about), is_certain=False)
        return None

    def limit(self, clause: Clause) -> Entry | None:
        """A clause that is no sentence alone, and so goes on from the task: "Only the paid accounts, though"."""
        later, sentence = clause.phrasing.later, clause.sentence
        found = later.limiting.match(clause.text)
        if not found or clause.is_question:
            return None
        before = [each for each in clauses(sentence, clause.position) if each.start < clause.start]
        if any(len(each.topic) > 1 for each in before) and not later.deciding.search(clause.text):
            return None  # It limits what its own sentence says.
        if later.conditional.match(clause.text) and sentence.directive:
            return None
        entry = self._references.task_meant(clause, "", past_reasons=True)
        return entry and _limit(entry, clause.text[found.start("limit") :])


def _is_only_supposed(clause: Clause, cue: re.Match[str] | None) -> bool:
    words = clause.phrasing.words
    before = clause.text[: cue.start()] if cue else clause.text
    is_open = words.only_supposing.search(clause.sentence.tidy.rstrip("?")) or words.before_supposed.search(before)
    return clause.is_question or bool(is_open)


def _is_a_decision(clause: Clause) -> bool:
    """Whether it follows from what was just said. A mere "it's cancelled" goes on about the last thing named."""
    return bool(clause.phrasing.later.deciding.search(clause.text))


def _call_off(entry: Entry, clause: Clause, about: str, *, is_certain: bool = True) -> Entry:
    """A task that was not named outright stays among the unsure ones, and so does nothing vanish on a guess."""
    named = naming_words(about, clause.phrasing)
    if named and entry.has_part_without(named):
        return _limit(entry, clause.phrasing.words.before_imperative.removed_from(clause.text))
    if is_certain and (named or clause.position <= entry.position + 1):
        entry.is_called_off = True
    else:
        entry.is_doubted = True
        entry.task = replace(entry.task, confidence=round(entry.task.confidence * DOUBT, 2))
    return entry


def _put_on_hold(entry: Entry, clause: Clause) -> Entry:
    """It becomes "Do not send the survey until legal agrees", and loses its date."""
    phrasing, task = entry.phrasing, entry.task
    if phrasing.negations(task.task):
        return entry
    wording = task.task
    if task.due and task.due in wording:
        before, _, after = wording.partition(task.due)
        wording = phrasing.language.dates.before_day.removed_from(before) + after
    until = phrasing.later.until.search(clause.text)
    ending = [until["event"]] if until and until["event"] else phrasing.later.not_yet
    wording = " ".join([*phrasing.words.forbidding_words, wording[:1].lower() + wording[1:], *ending])
    entry.task = replace(task, task=phrasing.as_item(wording), due=None, due_date=None)
    return entry


def _limit(entry: Entry, limit: str) -> Entry:
    """Only the first, since the answer mostly repeats it."""
    if not entry.task.task.endswith(")"):
        limit = entry.phrasing.later.after_limit.removed_from(limit)
        entry.task = replace(entry.task, task=f"{entry.task.task} ({limit[:1].lower()}{limit[1:]})")
    return entry
