"""What a sentence's own wording says: whether it asks for something, of whom, and in what imperative."""

import re
from collections.abc import Mapping

from llmkit.core.language import lexicon
from llmkit.core.language.language import Language
from llmkit.core.language.spelling import capitalised, keys

_HANDLE = re.compile(r"(?<!\S)@(?P<owner>\w[\w.-]*\w)")
_TELLING_CHARACTERS = 20_000


def default_language(document: str) -> Language:
    """The language to assume for a sentence of this document that shows none."""
    language = lexicon.detect(keys(document[:_TELLING_CHARACTERS]))
    return language if language.tasks else lexicon.fallback()


class Phrasing:
    """How tasks are worded in one language."""

    def __init__(self, language: Language) -> None:
        self.language = language
        self.is_borrowed = not language.tasks
        """Whether the patterns are the fallback language's, so that it means nothing if none matches."""
        self.words = language.tasks or lexicon.fallback().tasks
        self._grammar = lexicon.grammar(language)

    @classmethod
    def of(cls, sentence: str, default: Language | None = None) -> "Phrasing":
        return cls(lexicon.detect(re.findall(r"\w+", sentence.lower()), default))

    def is_pleasantry(self, text: str) -> bool:
        """A set phrase counts as one request itself, so a second one is real."""
        return bool(self.words.pleasantry.search(text)) and len(self.words.request.matches(text)) < 2

    def forbids(self, text: str) -> bool:
        return bool(self.words.prohibition.match(text))

    def calls_off(self, text: str) -> bool:
        """Whether it says that something is done or no longer wanted, and asks for nothing else."""
        if not self.words.calling_off.search(text):
            return False
        return not self.words.request.search(self.words.calling_off.removed_from(text))

    def without_calling_off(self, text: str) -> str:
        """What a sentence that calls something off is about."""
        return self.words.around_calling_off.removed_from(self.words.calling_off.removed_from(text))

    def content(self, text: str) -> set[str]:
        """Its numbers, and the beginnings of its content words, so that an ending makes no difference."""
        grammar = self._grammar
        return {key if grammar.is_number(key) else key[:4] for key in keys(text) if not grammar.is_function_word(key)}

    def imperative(self, text: str) -> str | None:
        """The words after "please", "I need to" or "Ann will", which are an imperative as they stand."""
        parts = self._lead_in(text)
        if not parts or self.words.not_imperative.match(parts["action"]):
            return None
        return self.as_item(parts["action"])

    def as_item(self, text: str) -> str:
        """As a line of a list: with a capital, and without a closing mark or thanks."""
        bare = self.words.courtesy.removed_from(" ".join(text.split()).rstrip(" .,;:!?…"))
        return capitalised(bare) if bare.partition(" ")[0].islower() else bare

    def owner(self, text: str, speaker: str | None) -> str | None:
        """Who is to do it, if the text says so. "I" is the speaker, where a label or a mail's header names one."""
        parts = self._lead_in(text)
        if not parts:
            return self._tagged_owner(text)
        if "self" in parts:
            return speaker
        if "named" in parts and self.words.passive.match(parts["action"]):
            return None
        return _name(parts).lstrip("@") or None

    def _tagged_owner(self, text: str) -> str | None:
        """The first "@kim" or "owner: Kim"."""
        tags = [found for found in (_HANDLE.search(text), self.words.assignee.search(text)) if found]
        return min(tags, key=lambda found: found.start())["owner"] if tags else None

    def _lead_in(self, text: str) -> dict[str, str] | None:
        """The groups that matched in the first true lead-in."""
        for found in self.words.lead_in.matches(text):
            parts = {name: part for name, part in found.groupdict().items() if part}
            if not parts.get("action", "").strip() or not self._may_be_name(_name(parts)):
                continue
            if "minuted" not in parts or self._is_minuted(parts):
                return parts
        return None

    def _may_be_name(self, name: str) -> bool:
        grammar = self._grammar
        words = {word.lower() for word in name.split() if word not in self.words.name_links}
        others = (grammar.function_words, grammar.openers, grammar.days, self.words.not_names)
        return all(words.isdisjoint(other) for other in others)

    def _is_minuted(self, parts: Mapping[str, str]) -> bool:
        """Minutes say "Ann to send the notes". "Talk to Ann" and "Go to the bank" only look like that."""
        verb = parts["action"].split()[0]
        if _name(parts).lower() in self.words.not_minuted:
            return False
        return verb.islower() and not self._grammar.is_function_word(verb)


def _name(parts: Mapping[str, str]) -> str:
    return parts.get("addressed") or parts.get("named") or ""
