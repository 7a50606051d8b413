"""Putting a task into words that stand alone. They are the document's own, but for a verb that the model may supply."""

from collections.abc import Sequence
from itertools import pairwise

from llmkit.core.inputs.edits import applied
from llmkit.core.jobs.cleanup.dropping import needs_comma
from llmkit.core.jobs.cleanup.words import changes, split_words
from llmkit.core.jobs.few_shot import FewShot
from llmkit.core.jobs.job import Steps
from llmkit.core.jobs.tasks import dates
from llmkit.core.jobs.tasks.candidate import Candidate
from llmkit.core.jobs.tasks.feedback import Feedback
from llmkit.core.jobs.tasks.phrasing import Phrasing
from llmkit.core.language import lexicon
from llmkit.core.language.spelling import keys
from llmkit.core.request import Completion
from llmkit.core.sampling import Sampling

_SHORT_WORDS, _SHORT_SPOKEN_WORDS = 16, 10
_LIST_ITEM_WORDS = 10
_CONTEXT_WORDS = 60
_CONTEXT_SENTENCES = 8
_WORDING_TOKENS = 40


def context(found: Sequence[Candidate], index: int) -> str:
    """The words just before a sentence, without the short remarks with which listeners only agree."""
    words: list[str] = []
    for earlier in reversed(found[max(0, index - _CONTEXT_SENTENCES) : index]):
        if len(words) < _CONTEXT_WORDS and earlier.phrasing.subject(earlier.tidy):
            words[:0] = earlier.tidy.split()
    return " ".join(words[-_CONTEXT_WORDS:])


def stands_alone(wording: str, phrasing: Phrasing) -> bool:
    """Whether it says what it is about. The "it" of "sign the form and post it" is no fault, since it says so first."""
    if phrasing.is_borrowed:
        return True
    pointer = phrasing.words.pointer.search(wording)
    if pointer and phrasing.words.delegating.match(wording):
        return False
    after_verb = wording[: pointer.start() if pointer else None].partition(" ")[2]
    after_verb = dates.without_due(after_verb, phrasing.language)
    if pointer and not phrasing.words.new_clause.search(after_verb):
        return False
    if pointer:  # The pointer's own verb does not say what it means: "update the list to reflect that".
        after_verb = after_verb.rstrip().rpartition(" ")[0]
    return len(telling_words(after_verb, phrasing)) >= (2 if phrasing.words.demonstrative.search(after_verb) else 1)


def telling_words(text: str, phrasing: Phrasing) -> set[str]:
    """The stems that say what it is about: not a date, and not a word such as "draft" that fits any work."""
    words = keys(dates.without_due(text, phrasing.language))
    return phrasing.subject(" ".join(word for word in words if word not in phrasing.words.generic))


def wordings(candidate: Candidate, before: str, feedback: Feedback) -> Steps[list[str]]:
    """One for each task in it. `before` is its `context`."""
    phrasing = candidate.phrasing
    if known := feedback.result_for(candidate.tidy):
        return [known]
    own = own_wording(candidate)
    is_share = candidate.directive and candidate.directive.is_share
    if (candidate.marked or is_share) and not feedback.remarks:
        return [own or phrasing.as_item(candidate.tidy)]
    if own and not feedback.remarks:
        if len(items := _items(own, phrasing)) > 1:
            return items
        if stands_alone(own, phrasing) and _is_clean(own, candidate):
            return [_with_condition(own, candidate)]
    written = yield from _written(candidate, before, feedback)
    if own and written:
        written = _still_delegated(written, own, phrasing)
    is_worse = own and written and stands_alone(own, phrasing) and not stands_alone(written, phrasing)
    if written and _rests_on(written, own, candidate, before) and (feedback.remarks or not is_worse):
        return [_with_condition(written, candidate)]
    return [_with_condition(own, candidate) if own else phrasing.as_item(candidate.tidy)]


def own_wording(candidate: Candidate) -> str | None:
    """The sentence's own imperative, up to where the speaker goes on to something else."""
    phrasing = candidate.phrasing
    if candidate.directive:
        action = candidate.directive.action
    elif not candidate.is_spoken and phrasing.has_imperative_form(candidate.tidy):
        action = candidate.tidy
    else:
        return None
    for digression in phrasing.words.digression.matches(action) if not candidate.marked else ():
        kept = action[: digression.start()]
        if stands_alone(kept, phrasing) or (" " in kept and candidate.is_spoken):
            action = kept
            break
    return phrasing.imperative(_without_pauses(action, phrasing) if candidate.passage.kind == "speech" else action)


def _is_clean(own: str, candidate: Candidate) -> bool:
    """What is said at length, or with a pause in it, is seldom worded as a writer would."""
    if candidate.passage.kind != "speech":
        return len(own.split()) <= _SHORT_WORDS
    return len(own.split()) <= _SHORT_SPOKEN_WORDS and own[1:] in candidate.tidy and "," not in own


def _without_pauses(action: str, phrasing: Phrasing) -> str:
    """Commas in speech are mostly where the speaker hesitated."""
    words = split_words(action)
    for at, word in enumerate(words[:-1], 1):
        if word.mark == "," and (at == 1 or not needs_comma(words, at, lexicon.grammar(phrasing.language))):
            word.set_mark("")
    return applied(action, changes(action, words))


def _items(own: str, phrasing: Phrasing) -> list[str]:
    """The tasks of "call the bank, book the van and pay the rent". "Do not" may hold for all, so that stays whole."""
    cuts = phrasing.words.next_item.matches(own)
    starts, ends = [0, *(cut.end() for cut in cuts)], [*(cut.start() for cut in cuts), len(own)]
    items = [phrasing.as_item(own[start:end]) for start, end in zip(starts, ends, strict=True)]
    are_whole = all(1 < len(item.split()) <= _LIST_ITEM_WORDS and stands_alone(item, phrasing) for item in items)
    return items if are_whole and not phrasing.negations(own) else [own]


def _with_condition(wording: str, candidate: Candidate) -> str:
    words = candidate.phrasing.words
    found = words.condition.match(candidate.tidy)
    if not found or words.polite_condition.match(condition := found["condition"]):
        return wording
    if candidate.phrasing.subject(condition) <= candidate.phrasing.content(wording):
        return wording
    return f"{wording} {condition[0].lower()}{condition[1:]}"


def _written(candidate: Candidate, before: str, feedback: Feedback) -> Steps[str | None]:
    prompt = FewShot.load("task_wording")
    examples = "".join(prompt.example(example, result) for example, result in feedback.follow if result)
    shown = prompt.guided(examples + feedback.advice)
    text = f"{before} [{candidate.tidy}]".lstrip()
    replies: list[Completion] = yield [shown.request(text, sampling=Sampling(max_tokens=_WORDING_TOKENS, stop=["\n"]))]
    return candidate.phrasing.as_item(replies[0].text) if replies[0].finish_reason in ("stop", "eos") else None


def _still_delegated(written: str, own: str, phrasing: Phrasing) -> str:
    """A small model makes "Fix the gate" of "Ask Ann to fix it". Its "the gate" is wanted, but Ann must stay."""
    delegating = phrasing.words.delegating.match(own)
    if not delegating or written.startswith(delegating[0]):
        return written
    verb, _, after_verb = written.partition(" ")
    is_same_verb = phrasing.content(verb) == phrasing.content(delegating[0].split()[-1])
    return delegating[0] + after_verb if is_same_verb else own


def _rests_on(written: str, own: str | None, candidate: Candidate, before: str) -> bool:
    """Every word must come from the text, but for a verb where the sentence has no telling one.

    No negation may come or go, and what is made of speech must be an imperative.
    """
    phrasing, text = candidate.phrasing, candidate.tidy
    if bool(phrasing.negations(written)) != bool(phrasing.negations(own or text)):
        return False
    if _repeats_itself(written, phrasing) and not _repeats_itself(text, phrasing):
        return False
    if not phrasing.words.persons.intersection(keys(written)) <= set(keys(text)):
        return False  # "I'll send it to you" must not become "Send the plan to me".
    said, (verb, _, after_verb) = phrasing.content(text), written.partition(" ")
    has_verb = own is not None and bool(phrasing.subject(own.partition(" ")[0]))
    if candidate.is_spoken and not phrasing.is_borrowed and not phrasing.imperative(written):
        return False
    if has_verb and not phrasing.content(verb) <= phrasing.content(own or ""):
        return False  # "I'll add you to the group, but you needn't join" must not become "Join the group".
    if not candidate.is_spoken and not _only_shortens(written, own, candidate):
        return False
    if not all(phrasing.content(item) & said for item in _items(written, phrasing)):
        return False  # It has taken in a task of the sentence before.
    return phrasing.content(after_verb) <= said | phrasing.content(before)


def _only_shortens(written: str, own: str | None, candidate: Candidate) -> bool:
    """Whether a writer's words keep their order, and a clear task its verb. The same words can say something else."""
    phrasing, (verb, _, after_verb) = candidate.phrasing, written.partition(" ")
    if own and stands_alone(own, phrasing) and verb != own.partition(" ")[0]:
        return False
    said = [phrasing.content(key) for key in keys(candidate.tidy)]
    used = [phrasing.content(key) for key in keys(dates.without_due(after_verb, phrasing.language))]
    remaining = iter(said)
    return all(word in remaining for word in used if word and word in said)


def _repeats_itself(text: str, phrasing: Phrasing) -> bool:
    """A small model that has lost the thread fills a second place with the same phrase: "Add the list to the list"."""
    pairs = [pair for pair in pairwise(keys(text)) if all(map(phrasing.subject, pair))]
    return len(set(pairs)) < len(pairs)
