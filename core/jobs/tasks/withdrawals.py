"""A later clause that calls a task off, reports it done, puts it on hold or limits it."""

import re
from dataclasses import replace

from llmkit.core.jobs.tasks import dates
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
        about = forbidden if verb else ""
        entry = self._references.task_meant(clause, about, past_reasons=False)
        if entry and (not verb or entry.has_verb(verb)) and not dates.find_due(forbidden, phrasing.language):
            return _put_on_hold(entry, clause, about) if until else _call_off(entry, clause, about)
        with_verb = [entry for entry in self._references.recent(clause) if verb and entry.has_verb(verb)]
        is_pointer = words.pointer.match(forbidden.partition(" ")[2])
        meant = [entry for entry in with_verb if is_pointer or clause.topic & entry.objects]
        meant = [entry for entry in meant if not clause.only_explains(entry)]
        return _limit(meant[0], clause.text[cue.start("cue") :]) if len(meant) == 1 else None

    def hold(self, clause: Clause) -> Entry | None:
        later = clause.phrasing.later
        cue = later.holding.search(clause.text)
        if not cue or _is_only_supposed(clause, cue):
            return None
        about = later.holding.removed_from(later.until.removed_from(clause.text))
        entry = self._references.task_meant(clause, about, past_reasons=_is_a_decision(clause))
        return entry and _put_on_hold(entry, clause, about)

    def call_off(self, clause: Clause) -> Entry | None:
        phrasing, words, later = clause.phrasing, clause.phrasing.words, clause.phrasing.later
        cue = words.calling_off.search(clause.text) or later.withdrawing.search(clause.text)
        if not cue or _is_only_supposed(clause, cue):
            return None
        about = words.calling_off.removed_from(later.withdrawing.removed_from(clause.text))
        about = words.around_calling_off.removed_from(about)
        entry = self._references.task_meant(clause, about, past_reasons=_is_a_decision(clause))
        if not entry:
            return None
        if (report := later.other_report.search(clause.text)) and not entry.has_past_verb(report["verb"].lower()):
            return None
        if later.until.search(clause.text) and not phrasing.calls_off(clause.text):
            return _put_on_hold(entry, clause, about)
        return _call_off(entry, clause, about)

    def report_done(self, clause: Clause) -> Entry | None:
        """The task's verb in the past, as news: "Oh, Lee paid it this morning". A failed try reads much the same."""
        words, later, sentence = clause.phrasing.words, clause.phrasing.later, clause.sentence
        recent = self._references.recent(clause)
        if not recent or later.unfinished.search(sentence.tidy) or _is_only_supposed(clause, None):
            return None
        said = keys(words.around_calling_off.removed_from(later.when_done.removed_from(clause.text)))
        for entry in recent:
            at = next((at for at, key in enumerate(said) if entry.has_past_verb(key)), None)
            if at is None or (clause.is_in_voice_of(entry) and not later.as_news.search(sentence.text)):
                continue
            is_passive = at > 0 and later.before_participle.fullmatch(said[at - 1])
            # What was done stands just before "was paid", or else after "paid".
            about = " ".join(said[max(at - 3, 0) : at - 1] if is_passive else said[at + 1 :])
            if not (about or later.as_news.search(clause.text)):
                continue
            if entry is self._references.task_meant(clause, f"{said[at]} {about}", past_reasons=True):
                return _call_off(entry, clause, about, is_certain=False)
        return None

    def limit(self, clause: Clause) -> Entry | None:
        """A clause that is no sentence alone, and so goes on from the task: "Only the paid accounts, though"."""
        later, sentence = clause.phrasing.later, clause.sentence
        found = later.limiting.match(clause.text)
        if not found or not clause.topic or clause.is_question:
            return None
        is_conditional = later.conditional.match(found["limit"])
        others = [each for each in clauses(sentence, clause.position) if each.start != clause.start]
        governing = [each for each in others if each.topic and (is_conditional or each.start < clause.start)]
        if governing and not found["about_task"] and not later.deciding.search(clause.text):
            return None  # It limits what its own sentence says.
        entry = self._references.task_meant(clause, "", past_reasons=not is_conditional)
        return entry and _limit(entry, clause.text[found.start("limit") :])


def _is_only_supposed(clause: Clause, cue: re.Match[str] | None) -> bool:
    before = clause.text[: cue.start()] if cue else clause.text
    return clause.is_question or clause.phrasing.only_supposes(clause.sentence.tidy.rstrip("?"), before)


def _is_a_decision(clause: Clause) -> bool:
    """Whether it follows from what was just said. A mere "it's cancelled" goes on about the last thing named."""
    return bool(clause.phrasing.later.deciding.search(clause.text))


def _call_off(entry: Entry, clause: Clause, about: str, *, is_certain: bool = True) -> Entry:
    """A task that was not named outright stays among the unsure ones, so that nothing vanishes on a guess."""
    named = naming_words(about, clause.phrasing)
    if entry.has_part_without(named):
        return _limit(entry, clause.text)
    is_next = clause.position <= entry.position + 1 and not clause.sentence.is_spoken
    if is_certain and (named or is_next):
        entry.is_called_off = True
    else:
        entry.doubt()
    return entry


def _put_on_hold(entry: Entry, clause: Clause, about: str) -> Entry:
    """It becomes "Do not send the survey until legal agrees", and loses its date."""
    phrasing, task = entry.phrasing, entry.task
    if phrasing.negations(task.task):
        return entry
    if entry.has_part_without(naming_words(about, phrasing)):
        return _limit(entry, clause.text)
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
    """It is added in brackets, unless it repeats what stands there already, as an answer often does."""
    in_brackets = entry.task.task.partition(" (")[2]
    if entry.phrasing.subject(limit).isdisjoint(entry.phrasing.content(in_brackets)):
        limit = entry.phrasing.later.after_limit.removed_from(entry.phrasing.later.remark.removed_from(limit))
        entry.task = replace(entry.task, task=f"{entry.task.task} ({limit[:1].lower()}{limit[1:]})")
    return entry
