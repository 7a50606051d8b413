"""Naming what a meeting was discussing when someone said "I'll merge the PR", which tells a later reader too little."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from llmkit.core.jobs.few_shot import FewShot
from llmkit.core.jobs.job import Steps
from llmkit.core.jobs.tasks.candidate import Candidate
from llmkit.core.jobs.tasks.phrasing import Phrasing
from llmkit.core.jobs.tasks.wording import context, telling_words
from llmkit.core.language.spelling import keys
from llmkit.core.request import Completion
from llmkit.core.sampling import Sampling

_MOST_THIN_WORDS = 2
_CONTEXT_WORDS, _CONTEXT_SENTENCES = 180, 40
_TOPIC_TOKENS = 16


def is_thin(wording: str, phrasing: Phrasing) -> bool:
    """Whether it points at something, or has so few telling words that it could be about many things."""
    after_verb = wording.partition(" ")[2]
    points = phrasing.words.pointer.search(after_verb) or phrasing.words.demonstrative.search(after_verb)
    return bool(points) or len(telling_words(after_verb, phrasing)) <= _MOST_THIN_WORDS


def topic(found: Sequence[Candidate], index: int, wording: str) -> Steps[str | None]:
    """What the talk before the sentence is about, if the wording is thin and the model says so in that talk's words."""
    candidate = found[index]
    if candidate.phrasing.is_borrowed or not is_thin(wording, candidate.phrasing):
        return None
    before = context(found, index, _CONTEXT_WORDS, _CONTEXT_SENTENCES)
    sampling = Sampling(max_tokens=_TOPIC_TOKENS, stop=["\n"])
    request = FewShot.load("task_topic").request(f"{before} [{candidate.tidy}]", sampling=sampling)
    # After an article a small model names a thing. Without one it often just repeats the task.
    replies: list[Completion] = yield [replace(request, reply_start=f"{request.reply_start} the")]
    if replies[0].finish_reason not in ("stop", "eos"):
        return None
    return checked(replies[0].text, wording, f"{before} {candidate.tidy}", candidate.phrasing)


def checked(reply: str, wording: str, talk: str, phrasing: Phrasing) -> str | None:
    """The reply, if it invents, repeats and denies nothing, and mostly says what the wording does not."""
    named = phrasing.words.before_topic.removed_from(reply.strip(" ."))
    words, said = _stem_counts(named, phrasing), _stem_counts(talk, phrasing)
    if phrasing.negations(named) or any(count > 1 or word not in said for word, count in words.items()):
        return None
    telling = telling_words(named, phrasing)
    new = telling - phrasing.content(wording)
    # People keep naming what they discuss. A word that is said once is more often an aside, or was misheard.
    recurring = [word for word in new if said[word] > 1]
    return named if 2 * len(new) > len(telling) and 2 * len(recurring) >= len(new) else None


def _stem_counts(text: str, phrasing: Phrasing) -> Counter[str]:
    return Counter(stem for key in keys(text) for stem in phrasing.content(key))


def with_topic(wording: str, named: str | None) -> str:
    """In brackets, so that a reader can tell the speaker's task from the model's pointer to its subject."""
    return f"{wording} (re: {named})" if named else wording
