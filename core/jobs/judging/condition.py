"""A condition, in the form in which the model is asked about it."""

import re
from typing import NamedTuple

from llmkit.core.language.spelling import capitalised

_SUBJECT, _HELPER = r"(?:it|this|th(?:is|e) \w+)", r"(?:does|do|did|is|are|was|were|has|have)"
# Each has the words before the negation and those behind it.
_NEGATED = (
    re.compile(rf"((?:{_SUBJECT} )?{_HELPER})(?:n['’]t| not) (.+)", re.IGNORECASE),
    re.compile(rf"({_HELPER} {_SUBJECT}) not (.+)", re.IGNORECASE),
    re.compile(rf"((?:{_SUBJECT} )?\w+s) no (?!longer|more|one)(.+)", re.IGNORECASE),
    re.compile(r"()(?:not|never) (.+)", re.IGNORECASE),
)
# Behind one of these, the negation need not cover the whole condition.
_SECOND_CLAUSE = re.compile(r"[,;.]|\b(?:and|but|only|unless|because|if|or (?:\w+s|can|did))\b", re.IGNORECASE)
_SENTENCE_BREAK = re.compile(r"(?<=[.?!])\s+|\n+")
_LONGEST_REMINDER = 200  # In characters.


class Condition(NamedTuple):
    words: str
    is_negated: bool = False
    """Whether the condition is the opposite of `words`."""

    @property
    def question(self) -> str:
        return as_question(self.words)

    @classmethod
    def of(cls, condition: str) -> "Condition":
        """A small model answers "does not mention a price" much as "mentions a price", so code does the negation."""
        words = " ".join(condition.split()).rstrip("?.")
        found = next(filter(None, (pattern.fullmatch(words) for pattern in _NEGATED)), None)
        if not found or _SECOND_CLAUSE.search(found[2]):
            return cls(words)
        return cls(_affirmed(found[1], found[2]), is_negated=True)


def as_question(words: str) -> str:
    return capitalised(words) + ("" if words.endswith(("?", "\N{FULLWIDTH QUESTION MARK}")) else "?")


def reminder(instruction: str) -> str:
    """A small model reads the question only if it also follows the text. Of a long one, the sentence that asks does."""
    sentences = _SENTENCE_BREAK.split(instruction)
    candidates = [instruction, *(each for each in reversed(sentences) if each.endswith("?")), sentences[0]]
    return next((each for each in candidates if len(each) <= _LONGEST_REMINDER), instruction[-_LONGEST_REMINDER:])


def _affirmed(before: str, behind: str) -> str:
    """It is worded as its opposite would be, so that the two never give the same answer."""
    if before.lower().split()[-1:] != ["does"]:
        return f"{before} {behind}".strip()
    verb, space, rest = behind.partition(" ")
    return f"{before[: -len('does')]}{_third_person(verb)}{space}{rest}"


def _third_person(verb: str) -> str:
    if verb == "have":
        return "has"
    if re.search("[^aeiou]y$", verb):
        return f"{verb[:-1]}ies"
    return f"{verb}es" if verb.endswith(("s", "x", "z", "o", "ch", "sh")) else f"{verb}s"
