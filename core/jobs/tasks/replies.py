"""What the next few sentences do with a task: agree to it, turn it down, or give it to someone."""

from collections.abc import Sequence
from typing import NamedTuple

from llmkit.core.jobs.tasks import dates
from llmkit.core.jobs.tasks.candidate import Candidate

_REPLY_SENTENCES = 3
_ANSWER_SENTENCES = 2
_HANDOVER_SENTENCES = 5


class Handover(NamedTuple):
    """A sentence that only says who does the task before it: "I'll take that one", or "Jen is doing the contract"."""

    position: int
    name: str
    text: str
    """From where it says so, since a refusal or another date may come first."""
    is_labelled: bool
    """Whether the name is a speaker's label, rather than a word of the sentence."""


def reply_to(found: Sequence[Candidate], index: int) -> int | None:
    """Where another speaker answers, if that is soon after."""
    speaker = found[index].passage.speaker
    for later in range(index + 1, min(index + 1 + _REPLY_SENTENCES, len(found))):
        if found[later].is_spoken and found[later].passage.speaker not in (speaker, None):
            return later
    return None


class Replies:
    """Each method takes the index of a sentence that holds a task."""

    def __init__(self, found: Sequence[Candidate]) -> None:
        self._found = found

    def agreeing(self, index: int) -> int | None:
        """Where someone takes on what this sentence asks for."""
        if (reply := self._reply_to_request(index)) is None or self._is_refusal(reply):
            return None
        return reply if self._found[reply].phrasing.words.acceptance.match(self._found[reply].tidy) else None

    def is_refused(self, index: int) -> bool:
        """Whether it is turned down, and nobody else takes it on."""
        return self._refusing(index) is not None and self.handover(index) is None

    def is_denied(self, index: int) -> bool:
        """Whether the next speaker says no to it, whatever kind of sentence it is."""
        reply = reply_to(self._found, index)
        return reply is not None and self._is_refusal(reply)

    def is_overruled(self, index: int) -> bool:
        """Whether the next speaker rejects the idea: "No, we need it". After "We don't need it", a bare "No" agrees."""
        if (at := reply_to(self._found, index)) is None:
            return False
        said, reply = self._found[index], self._found[at]
        agrees = len(reply.tidy.split()) == 1 and said.phrasing.negations(said.tidy)
        return bool(reply.phrasing.later.overruling.match(reply.tidy)) and not agrees

    def handover(self, index: int) -> Handover | None:
        if self._found[index].marked:
            return None
        has_moved_on = False
        for later in range(index + 1, min(index + 1 + _HANDOVER_SENTENCES, len(self._found))):
            sentence = self._found[later]
            if sentence.marked:
                break
            if handover := self._as_handover(index, later, must_name_task=has_moved_on):
                if self._refusing(later) is None and not self.is_overruled(later):
                    return handover
            elif not self._is_refusal(later) and self._has_own_topic(sentence):
                has_moved_on = True  # A later "that" may mean this sentence.
        return None

    def absorbed(self, index: int) -> set[int]:
        """The sentences that belong to this task, and are none of their own."""
        positions = set(self._answers(index))
        if (refusal := self._refusing(index)) is not None and not self._found[refusal].directive:
            positions.add(refusal)
        if handover := self.handover(index):
            positions |= {handover.position, *self._answers(handover.position)}
        return positions

    def promises(self, index: int) -> list[str]:
        """The words with which it is taken on, which may name a day."""
        handover = self.handover(index)
        answers = (self._found[answer] for answer in self._answers(handover.position if handover else index))
        texts = [answer.text for answer in answers if _may_set_day(answer)]
        return [*texts, handover.text] if handover else texts

    def _answers(self, index: int) -> list[int]:
        """The sentences with which someone takes this task on, and which name no other: "Sure. I'll do it today."."""
        if (reply := self.agreeing(index)) is None:
            return []
        asked, answers = self._found[index], []
        for later in range(reply, min(reply + _ANSWER_SENTENCES, len(self._found))):
            answer = self._found[later]
            action = answer.directive.action if answer.directive else answer.tidy
            action = dates.without_due(action, answer.phrasing.language)
            is_same = answer.phrasing.subject(action.partition(" ")[2]) <= asked.phrasing.content(asked.tidy)
            if answer.passage is not self._found[reply].passage or not is_same:
                break
            answers.append(later)
        return answers

    def _as_handover(self, index: int, later: int, *, must_name_task: bool) -> Handover | None:
        task, sentence = self._found[index], self._found[later]
        phrasing = sentence.phrasing
        found = phrasing.words.handover.search(sentence.tidy)
        if not found or (must_name_task and not found["thing"]):
            return None
        if sentence.passage is task.passage and phrasing.later.next_step.match(sentence.tidy):
            return None
        if named := found["named"] or found["called"] or found["last"]:
            name = named if phrasing.may_be_name(named) else None
        else:
            taker = self.agreeing(later) if found["you"] else later
            name = None if taker is None else self._found[taker].passage.speaker
        if not name or (found["thing"] and not self._is_all_of(task, found["thing"])):
            return None
        # After "I'll send it to you to check", "I can do that" means the checking.
        given = task.directive
        has_owner = given and not given.is_listeners and (given.is_speakers or given.name)
        if has_owner and not phrasing.words.instead.search(sentence.tidy):
            return None
        return Handover(later, name, sentence.tidy[found.start("taking") :], is_labelled=not named)

    @staticmethod
    def _is_all_of(task: Candidate, thing: str) -> bool:
        """Whoever does "the invoice" takes only a part of "send the contract and the invoice"."""
        phrasing, action = task.phrasing, task.directive.action if task.directive else task.tidy
        named = phrasing.subject(thing)
        return bool(named) and named <= phrasing.content(action) and not phrasing.words.new_clause.search(action)

    @staticmethod
    def _has_own_topic(sentence: Candidate) -> bool:
        is_work = bool(sentence.directive and sentence.phrasing.is_work(sentence.directive.action))
        return is_work or len(sentence.phrasing.subject(sentence.tidy)) > 1

    def _refusing(self, index: int) -> int | None:
        reply = self._reply_to_request(index)
        return reply if reply is not None and self._is_refusal(reply) else None

    def _is_refusal(self, index: int) -> bool:
        return bool(self._found[index].phrasing.words.refusal.match(self._found[index].tidy))

    def _reply_to_request(self, index: int) -> int | None:
        """Where another speaker answers, if this sentence asks something of its listeners."""
        directive = self._found[index].directive
        return reply_to(self._found, index) if directive and directive.is_listeners else None


def _may_set_day(answer: Candidate) -> bool:
    """The day of "I'll do it on Monday" is the task's, and that of "I'm off on Monday" is not."""
    directive, phrasing = answer.directive, answer.phrasing
    is_promise = directive and directive.is_speakers and phrasing.imperative(directive.action)
    return bool(is_promise or phrasing.words.only_a_day.match(answer.tidy))
