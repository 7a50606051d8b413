"""A later "don't" that withdraws a task, puts it on hold, or limits it. Alone, such a sentence is seldom a task."""

from dataclasses import dataclass

from llmkit.core.jobs.tasks.phrasing import Phrasing
from llmkit.core.jobs.tasks.standing import Entry, Standing
from llmkit.core.language.spelling import keys

_POINTER_DISTANCE = 2  # In sentences.


@dataclass(frozen=True)
class Prohibition:
    phrasing: Phrasing
    text: str
    """From the "don't" to the end of its clause."""
    verb: str
    """Empty in "Don't do that", and in "Hold off on the order"."""
    after_verb: str
    is_for_now: bool
    rest: str
    """What the sentence goes on to say."""

    @classmethod
    def read(cls, sentence: str, phrasing: Phrasing) -> "Prohibition | None":
        words = phrasing.words
        found = words.prohibition.match(sentence.rstrip(".!"))
        if not found or sentence.endswith("?") or phrasing.calls_off(sentence):
            return None
        if not (found["action"] or found["holding"] or words.correction.match(sentence)):
            return None  # In speech, a bare "Don't" is mostly the start of a sentence that broke off.
        action = words.for_now.removed_from(found["action"]).strip()
        verb, _, after_verb = action.partition(" ")
        if found["holding"] and words.progressive.match(f"be {verb}"):
            verb = phrasing.imperative(f"be {verb}") or verb  # The "submit" of "hold off on submitting".
        elif found["holding"]:
            verb, after_verb = "", action
        elif words.doing_that.fullmatch(action):
            verb = after_verb = ""
        is_for_now = bool(found["holding"] or words.for_now.search(found["action"]))
        return cls(phrasing, found["clause"], verb.lower(), after_verb, is_for_now, sentence[found.end() :])

    def task_meant(self, standing: Standing, position: int) -> Entry | None:
        """The one task that has its verb, and that it names or points to."""
        if self.after_verb and not self.phrasing.words.pointer.match(self.after_verb):
            found = standing.naming(self.phrasing.subject(self.after_verb), position)
        else:
            found = standing.latest(position - (_POINTER_DISTANCE if self.verb else 1))
        found = [entry for entry in found if not self.phrasing.negations(entry.task.task)]
        found = [entry for entry in found if not self.verb or keys(entry.task.task)[:1] == [self.verb]]
        found = [entry for entry in found if self.covers(entry)] or found
        return found[0] if len(found) == 1 else None

    def covers(self, entry: Entry) -> bool:
        """Whether it forbids the whole task. "Don't pay it twice" does not, nor "Don't buy milk" of "milk and eggs"."""
        if self.phrasing.words.pointer.fullmatch(self.after_verb):
            return True
        forbidden, asked = keys(self.after_verb), keys(entry.task.task)[1:]
        has_more_work = self.phrasing.words.new_clause.search(" ".join(asked[len(forbidden) :]))
        return asked[: len(forbidden)] == forbidden and not (forbidden and has_more_work)

    def wording(self, entry: Entry) -> str:
        """As a line of a list. One that covers the task takes the task's words, so that it stands alone."""
        phrasing, task = self.phrasing, entry.task.task
        if not self.covers(entry):
            return phrasing.as_item(self.text)
        if entry.task.due and entry.task.due in task:
            before, _, after = task.partition(entry.task.due)
            task = phrasing.language.dates.before_deadline.removed_from(before) + after
        words = [*phrasing.words.forbidding_words, task[:1].lower() + task[1:], *phrasing.words.not_yet]
        return phrasing.as_item(" ".join(words))

    def leaves(self, wording: str) -> bool:
        """Whether a task of the same sentence comes from its `rest`: "Don't print the flyers, order the posters"."""
        return bool(
            self.phrasing.subject(wording) & self.phrasing.subject(self.rest) - self.phrasing.content(self.text)
        )
