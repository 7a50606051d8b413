"""What the next speaker answers. Each function takes the sentences, and the index of the one that is answered."""

from collections.abc import Sequence

from llmkit.core.jobs.tasks import dates
from llmkit.core.jobs.tasks.candidate import Candidate

_REPLY_SENTENCES = 3
_ANSWER_SENTENCES = 2


def reply_to(found: Sequence[Candidate], index: int) -> int | None:
    """Where another speaker answers, if that is soon after."""
    speaker = found[index].passage.speaker
    for later in range(index + 1, min(index + 1 + _REPLY_SENTENCES, len(found))):
        if found[later].is_spoken and found[later].passage.speaker not in (speaker, None):
            return later
    return None


def is_overruled(found: Sequence[Candidate], index: int) -> bool:
    """Whether the next speaker rejects the idea: "No, we need it". After "We don't need it", a bare "No" agrees."""
    if (at := reply_to(found, index)) is None:
        return False
    said, reply = found[index], found[at]
    agrees = len(reply.tidy.split()) == 1 and said.phrasing.negations(said.tidy)
    return bool(reply.phrasing.later.overruling.match(reply.tidy)) and not agrees


def is_refused(found: Sequence[Candidate], index: int) -> bool:
    at = _reply_to_request(found, index)
    return at is not None and bool(found[at].phrasing.words.refusal.match(found[at].tidy))


def agreeing(found: Sequence[Candidate], index: int) -> int | None:
    """Where someone takes on what this sentence asks for."""
    if (at := _reply_to_request(found, index)) is None or is_refused(found, index):
        return None
    return at if found[at].phrasing.words.acceptance.match(found[at].tidy) else None


def answers(found: Sequence[Candidate], index: int) -> list[int]:
    """The sentences with which someone takes this task on, and which name no other: "Sure. I'll do it today."."""
    if (reply := agreeing(found, index)) is None:
        return []
    asked, own = found[index], []
    for later in range(reply, min(reply + _ANSWER_SENTENCES, len(found))):
        answer = found[later]
        action = dates.without_due(
            answer.directive.action if answer.directive else answer.tidy, answer.phrasing.language
        )
        is_same = answer.phrasing.subject(action.partition(" ")[2]) <= asked.phrasing.content(asked.tidy)
        if answer.passage is not found[reply].passage or not is_same:
            break
        own.append(later)
    return own


def promises(found: Sequence[Candidate], index: int) -> list[str]:
    """The answers that may name its day. "I'll do it on Monday" does, and "I'm off on Monday" does not."""
    texts = []
    for answer in (found[at] for at in answers(found, index)):
        directive, phrasing = answer.directive, answer.phrasing
        is_promise = directive and directive.is_speakers and phrasing.imperative(directive.action)
        if is_promise or phrasing.words.only_a_day.match(answer.tidy):
            texts.append(answer.text)
    return texts


def _reply_to_request(found: Sequence[Candidate], index: int) -> int | None:
    directive = found[index].directive
    return reply_to(found, index) if directive and directive.is_listeners else None
