"""Writing a task as a line that is clear by itself. The model words it, and code checks that against the talk."""

from collections.abc import Sequence

from llmkit.core.jobs.few_shot import FewShot
from llmkit.core.jobs.job import Steps
from llmkit.core.jobs.tasks.candidate import Candidate
from llmkit.core.jobs.tasks.feedback import Feedback
from llmkit.core.jobs.tasks.phrasing import Phrasing
from llmkit.core.language import lexicon
from llmkit.core.language.locate import Source
from llmkit.core.request import CUT_SHORT, Completion
from llmkit.core.sampling import Sampling

_TALK_WORDS, _TALK_SENTENCES = 90, 30
_SHORT_WORDS, _SHORT_SPOKEN_WORDS = 25, 10
_OPENING_WORDS = 3
_REPLY_TOKENS = 48
_MOST_UNSAID_SHARE = 0.25


def wordings(found: Sequence[Candidate], index: int, feedback: Feedback, in_whole_meeting: bool) -> Steps[list[str]]:
    """One for each task in the sentence. Where the model's fails the check, the sentence's own words stand."""
    candidate = found[index]
    phrasing, own = candidate.phrasing, _own_imperative(candidate)
    if known := feedback.result_for(candidate.tidy):
        return [known]
    plain = own or phrasing.as_item(candidate.tidy)
    if candidate.marked and not feedback.remarks:
        return [plain]
    # After an hour's talk, even "Review the draft" does not say which one is meant.
    if own and _is_clear(own, candidate) and not (in_whole_meeting or feedback.remarks):
        items = _items(own, phrasing)
        return items if len(items) > 1 else [_with_condition(own, candidate)]
    before = [word for each in found[max(0, index - _TALK_SENTENCES) : index] for word in each.tidy.split()]
    talk = " ".join(before[-_TALK_WORDS:])
    # A writer's own words are kept up to the "it" that needs to be explained.
    pointer = phrasing.words.pointer.search(own) if own and not candidate.is_spoken else None
    written = yield from _written(candidate, talk, feedback, plain[: pointer.start()].strip() if pointer else "")
    chosen = written if written and is_borne_out(written, plain, candidate, talk) else plain
    return [_with_condition(chosen, candidate) if own else chosen]


def is_borne_out(written: str, plain: str, candidate: Candidate, talk: str) -> bool:
    """Whether it is about this sentence, keeps its negation, and names nothing that the talk does not."""
    phrasing, said = candidate.phrasing, f"{talk} {candidate.tidy}"
    if not _keeps_negation(written, plain, said, phrasing):
        return False
    own = phrasing.subject(plain.partition(" ")[2])
    if len(own) > 1 and own.isdisjoint(phrasing.content(written)):
        return False
    after_verb, source = written.partition(" ")[2], Source(said)
    exact = [word for word in after_verb.split() if not word.islower() and any(map(str.isalnum, word))]
    if not all(source.spans(word.removesuffix("'s")) for word in exact):
        return False
    things = phrasing.subject(after_verb)
    unsaid = things - phrasing.content(said)
    of_examples = phrasing.subject(" ".join(answer for _, answer in _prompt(phrasing).examples))
    return len(unsaid) <= _MOST_UNSAID_SHARE * len(things) and unsaid.isdisjoint(of_examples)


def _keeps_negation(written: str, plain: str, said: str, phrasing: Phrasing) -> bool:
    """A "not" from the talk may say what the task is about ("Ask why it is not ready"), but may not forbid the task."""
    if phrasing.negations(plain):
        return bool(phrasing.negations(written))
    opening = " ".join(written.split()[:_OPENING_WORDS])
    return not phrasing.negations(opening if phrasing.negations(said) else written)


def _prompt(phrasing: Phrasing) -> FewShot:
    return FewShot.load("task_wording" if phrasing.language is lexicon.fallback() else "task_wording_foreign")


def _written(candidate: Candidate, talk: str, feedback: Feedback, beginning: str) -> Steps[str | None]:
    prompt = _prompt(candidate.phrasing)
    examples = "".join(prompt.example(example, result) for example, result in feedback.follow if result)
    sampling = Sampling(max_tokens=_REPLY_TOKENS, stop=["\n"])
    request = prompt.guided(examples + feedback.advice).request(
        f"{talk} [{candidate.tidy}]".lstrip(), beginning=beginning, sampling=sampling
    )
    replies: list[Completion] = yield [request]
    text = beginning + replies[0].text.replace("[", "").replace("]", "")  # A model may copy the prompt's brackets.
    return None if replies[0].finish_reason in CUT_SHORT else candidate.phrasing.as_item(text)


def _own_imperative(candidate: Candidate) -> str | None:
    """Up to where the speaker goes on to something else."""
    phrasing = candidate.phrasing
    if candidate.directive:
        action = candidate.directive.action
    elif not candidate.is_spoken and phrasing.has_imperative_form(candidate.tidy):
        action = candidate.tidy
    else:
        return None
    ends = [] if candidate.marked else [found.start() for found in phrasing.words.digression.matches(action)]
    return phrasing.imperative(next((action[:end] for end in ends if " " in action[:end]), action))


def _is_clear(own: str, candidate: Candidate) -> bool:
    """Whether it is short and says what it is about. The "it" of "sign the form and post it" needs no explaining."""
    phrasing = candidate.phrasing
    first = _items(own, phrasing)[0]
    is_short = len(first.split()) <= (_SHORT_SPOKEN_WORDS if candidate.passage.kind == "speech" else _SHORT_WORDS)
    first_clause = phrasing.words.next_item.split(own)[0]
    return is_short and " " in first_clause and not phrasing.words.pointer.search(first_clause)


def _items(own: str, phrasing: Phrasing) -> list[str]:
    """The tasks of "call the bank, book the van and pay the rent". "Do not" may hold for all, so that stays whole."""
    items = list(map(phrasing.as_item, phrasing.words.next_item.split(own)))
    are_whole = all(" " in item and not phrasing.words.pointer.search(item) for item in items)
    return items if are_whole and not phrasing.negations(own) else [own]


def _with_condition(wording: str, candidate: Candidate) -> str:
    words = candidate.phrasing.words
    found = words.condition.match(candidate.tidy)
    if not found or words.polite_condition.match(condition := found["condition"]):
        return wording
    if candidate.phrasing.subject(condition) <= candidate.phrasing.content(wording):
        return wording
    return f"{wording} {condition[0].lower()}{condition[1:]}"
