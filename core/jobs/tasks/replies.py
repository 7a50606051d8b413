"""What the next speaker answers. The functions take the sentences, and the index of one that is a request."""

from collections.abc import Sequence

from llmkit.core.jobs.tasks import dates
from llmkit.core.jobs.tasks.candidate import Candidate

_REPLY_SENTENCES = 3
_ANSWER_SENTENCES = 2


def is_refused(found: Sequence[Candidate], index: int) -> bool:
    at = _reply_to_request(found, index)
    return at is not None and bool(found[at].phrasing.words.refusal.match(found[at].tidy))


def agreeing(found: Sequence[Candidate], index: int) -> int | None:
    """Where someone takes on what this sentence asks for."""
    if (at := _reply_to_request(found, index)) is None or is_refused(found, index):
        return None
    return at if found[at].phrasing.words.acceptance.match(found[at].tidy) else None


def without_answers(found: Sequence[Candidate], tasks: Sequence[int]) -> list[int]:
    """A request and the promise that answers it are one task."""
    answering = {at for index in tasks for at in _answers(found, index)}
    return [index for index in tasks if index not in answering]


def _answers(found: Sequence[Candidate], index: int) -> list[int]:
    """The sentences with which someone takes this task on, and which name no other: "Sure. I'll do it today."."""
    if (reply := agreeing(found, index)) is None:
        return []
    asked, own = found[index], []
    for later in range(reply, min(reply + _ANSWER_SENTENCES, len(found))):
        answer = found[later]
        said = answer.directive.action if answer.directive else answer.tidy
        action = dates.without_due(said, answer.phrasing.language)
        is_same = answer.phrasing.subject(action.partition(" ")[2]) <= asked.phrasing.content(asked.tidy)
        if answer.passage is not found[reply].passage or not is_same:
            break
        own.append(later)
    return own


def _reply_to_request(found: Sequence[Candidate], index: int) -> int | None:
    """Where another speaker answers, if that is soon after."""
    request = found[index]
    if not (request.directive and request.directive.is_listeners):
        return None
    near = range(index + 1, min(index + 1 + _REPLY_SENTENCES, len(found)))
    others = (at for at in near if found[at].passage.speaker not in (request.passage.speaker, None))
    return next((at for at in others if found[at].is_spoken), None)
