"""Finding action items. The model judges and words them; the quote, the owner and the date are the text's own."""

from datetime import date
from typing import Any

from llmkit.core.engine.engine import Engine
from llmkit.core.errors import UsageError
from llmkit.core.inputs.document import Document
from llmkit.core.jobs.job import Job, Steps, gather
from llmkit.core.jobs.tasks.candidates import candidates, subject_candidates
from llmkit.core.jobs.tasks.features import features
from llmkit.core.jobs.tasks.feedback import Feedback
from llmkit.core.jobs.tasks.listing import Listing
from llmkit.core.jobs.tasks.meeting import is_meeting, is_minutes, is_whole
from llmkit.core.jobs.tasks.owners import is_named
from llmkit.core.jobs.tasks.phrasing import default_language
from llmkit.core.jobs.tasks.ranker import Ranker
from llmkit.core.jobs.tasks.replies import without_answers
from llmkit.core.jobs.tasks.small_print import small_print
from llmkit.core.jobs.tasks.task import Task
from llmkit.core.jobs.tasks.task_line import wordings
from llmkit.core.notices import log

LIKELY, POSSIBLE = 0.5, 0.2
_SECOND_CHANCE = 0.7  # In a whole meeting a good wording can lift a sentence, so somewhat less likely ones get one.


class ExtractTasks(Job[tuple[Task, ...]]):
    uses_embedding_model = True

    def __init__(
        self,
        *,
        feedback: str = "",
        today: date | None = None,
        owner: str | None = None,
        unsure: bool = False,
        count_unsure: bool = False,
    ) -> None:
        """Dates are counted from a mail's own date, or else from `today`.

        With `owner`, only that person's tasks are kept. With `unsure`, so are those that are only possible. With
        `count_unsure`, a notice says how many of those a document has that has no likely one.
        """
        if owner is not None and not is_named(owner, owner):
            raise UsageError(f"the owner '{owner}' is no name; give one as the text has it, such as Ann")
        self._feedback = Feedback.parse(feedback)
        self._today, self._owner, self._unsure = today, owner, unsure
        self._count_unsure = count_unsure

    def arguments(self) -> dict[str, Any]:
        today = self._today and self._today.isoformat()
        return {**self._feedback.arguments(), "today": today, "owner": self._owner, "unsure": self._unsure}

    def steps(self, engine: Engine, document: Document) -> Steps[tuple[Task, ...]]:
        tasks = yield from self._tasks(engine, document, POSSIBLE if self._unsure else LIKELY)
        if self._count_unsure and not (tasks or self._unsure):
            possible = yield from self._tasks(engine, document, POSSIBLE)
            if possible:
                log.warning("%s has no likely task; --all lists %d that it may have", document.name, len(possible))
        return tasks

    def _tasks(self, engine: Engine, document: Document, least: float) -> Steps[tuple[Task, ...]]:
        """Take what is marked, rank the other sentences, word and check the likely ones, and list them."""
        language = default_language(document.prose)
        found = [*subject_candidates(document, language), *candidates(document.passages, language, self._owner or "")]
        kind = "meeting" if is_meeting(found) else "minutes" if is_minutes(document.passages) else "writing"
        in_whole_meeting, shown = kind == "meeting" and is_whole(found), features(found, kind)
        lowest = least * _SECOND_CHANCE if in_whole_meeting else least
        ranker = Ranker(engine, self._feedback, small_print(document.passages, language), kind, lowest)
        ranked = yield from gather(map(ranker.confidence, found, shown))
        likely = without_answers(found, [index for index, each in enumerate(ranked) if each >= lowest])

        worded = yield from gather(wordings(found, index, self._feedback, in_whole_meeting) for index in likely)
        confidences = [ranked[index] for index in likely]
        if in_whole_meeting:
            confidences = yield from gather(map(ranker.reconsidered, confidences, worded, (shown[i] for i in likely)))

        listing = Listing(engine, document, found, self._today or date.today(), in_whole_meeting)
        tasks = yield from listing.tasks(likely, worded, confidences)
        # A user who wants a line gone copies it as it was listed.
        wanted = [task for task in tasks if task.confidence >= least and not self._feedback.avoids(task.task)]
        return tuple(task for task in wanted if not self._owner or is_named(task.owner, self._owner))
