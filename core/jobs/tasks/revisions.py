"""What each sentence does to the tasks before it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from llmkit.core.jobs.tasks import dates
from llmkit.core.jobs.tasks.candidate import Candidate
from llmkit.core.jobs.tasks.changes import Changes
from llmkit.core.jobs.tasks.owners import Owners
from llmkit.core.jobs.tasks.reference import Clause, References, clauses
from llmkit.core.jobs.tasks.replies import Replies
from llmkit.core.jobs.tasks.standing import Entry, Standing
from llmkit.core.jobs.tasks.task import Task
from llmkit.core.jobs.tasks.withdrawals import Withdrawals

_CORRECTION_DISTANCE = 2


@dataclass(frozen=True)
class Revised:
    entries: list[Entry] = field(default_factory=list)
    """The tasks that a sentence has changed."""
    other_clauses: list[Clause] = field(default_factory=list)

    def leaves(self, task: Task) -> bool:
        """Whether a task of that sentence is one of its own, as in "Forget the flyers, please order the posters"."""
        old = {word for entry in self.entries for word in entry.subject}
        asking = (clause for clause in self.other_clauses if clause.phrasing.directive(clause.text))
        return not self.entries or any(clause.topic & clause.phrasing.subject(task.task) - old for clause in asking)


class Revisions:
    def __init__(
        self, found: Sequence[Candidate], standing: Standing, owners: Owners, today: date, *, in_whole_meeting: bool
    ) -> None:
        self._found, self._standing, self._owners, self._today = found, standing, owners, today
        self._replies = Replies(found)
        references = References(found, standing, in_whole_meeting=in_whole_meeting)
        withdrawals, changes = Withdrawals(references), Changes(references, owners, today)
        self._rules = (
            withdrawals.hold,
            withdrawals.call_off,
            withdrawals.forbid,
            withdrawals.report_done,
            withdrawals.limit,
            changes.hand_over,
            changes.move,
        )

    def apply(self, index: int) -> Revised:
        candidate = self._found[index]
        if candidate.marked or not self._standing.entries or self._replies.is_overruled(index):
            return Revised()
        revised = Revised(self._correct(index))
        for clause in () if revised.entries else clauses(candidate, index):
            if entry := next(filter(None, (rule(clause) for rule in self._rules)), None):
                entry.revised_at = index
                revised.entries.append(entry)
            else:
                revised.other_clauses.append(clause)
        return revised

    def _correct(self, index: int) -> list[Entry]:
        """Apply a correction of the day, owner or amount to all tasks of the sentence before: "Sorry, I mean May"."""
        candidate = self._found[index]
        phrasing, directive = candidate.phrasing, candidate.directive
        cue = phrasing.words.correction.match(candidate.tidy)
        if not cue or not (entries := self._standing.latest(index - _CORRECTION_DISTANCE)):
            return []
        if candidate.text.endswith("?") and self._replies.is_denied(index):
            return []
        if entries[-1].position < index - 1 and clauses(self._found[index - 1], index - 1)[-1].is_new_business:
            return []  # "No, Sunday" answers that.
        rest = phrasing.words.denied_date.removed_from(candidate.tidy[cue.end() :])
        due = dates.find_due(rest, phrasing.language)
        owner = directive and (candidate.passage.speaker if directive.is_speakers else directive.name)
        rest = directive.action if directive and owner else rest
        if not due and (wording := phrasing.with_amount(entries[-1].task.task, rest.strip(", ").partition(", ")[0])):
            entries[-1].task = replace(entries[-1].task, task=wording)
            return entries[-1:]
        news = phrasing.subject(rest.replace(due.text, "") if due else rest)
        if not (due or owner) or phrasing.negations(rest) or not news <= phrasing.content(entries[-1].task.task):
            return []
        for entry in entries:
            if due:
                entry.task = dates.with_due(entry.task, due, candidate.day(self._today))
            if owner:
                entry.task = replace(entry.task, owner=self._owners.full_name(owner))
        return entries
