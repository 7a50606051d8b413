"""What a sentence's own wording says: whether it asks for something, of whom, and in what imperative."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from llmkit.core.language import lexicon
from llmkit.core.language.language import Language
from llmkit.core.language.spelling import capitalised, keys, stem

_HANDLE = re.compile(r"(?<![^\s(\[])@(?P<owner>\w[\w.-]*\w)")
_ADDRESS_OR_CODE = re.compile(r"\w[.@_]\w|://")
_TELLING_CHARACTERS = 20_000
_STEM_LETTERS = 5
_CLOSING_MARKS = " .,;:!?…"


def default_language(document: str) -> Language:
    """The language to assume for a sentence of this document that shows none."""
    language = lexicon.detect(keys(document[:_TELLING_CHARACTERS]))
    return language if language.tasks or lexicon.is_foreign(document) else lexicon.fallback()


@dataclass(frozen=True)
class Directive:
    """A sentence that says who is to do what, taken apart."""

    action: str
    """The words after "please", "I need to" or "Ann will"."""
    before: str = ""
    """What precedes the lead-in, such as a condition or a date."""
    name: str | None = None
    is_speakers: bool = False
    is_listeners: bool = False
    is_bare: bool = False
    """Whether it has no lead-in, and simply begins with its verb."""


class Phrasing:
    """How tasks are worded in one language."""

    def __init__(self, language: Language) -> None:
        self.language = language
        self.words = language.tasks or lexicon.fallback().tasks
        self.later = language.later or lexicon.fallback().later
        self._grammar = lexicon.grammar(language)

    @classmethod
    def of(cls, sentence: str, default: Language | None = None) -> "Phrasing":
        return cls(lexicon.detect(re.findall(r"\w+", sentence.lower()), default))

    def is_pleasantry(self, text: str) -> bool:
        """Whether it is a set phrase, and asks for no work besides: "Thanks for the draft, and please sign it"."""
        if not self.words.pleasantry.search(text):
            return False
        directive = self.directive(text)
        return not (directive and self.is_work(directive.action) and not self.words.pleasantry.search(directive.action))

    def is_work(self, action: str) -> bool:
        return bool(self.words.work.match(action))

    def negations(self, text: str) -> int:
        own = sum(map(self._grammar.is_negation, keys(self.words.mock_negation.removed_from(text))))
        return own + len(lexicon.anywhere().other_negations.matches(text))

    def naming_words(self, text: str) -> list[str]:
        """The words that could name a task. "Well, that one" has none, and "the spare room" has two."""
        return [key for key in keys(self.later.remark.removed_from(text)) if stem(key) not in self.later.not_naming]

    def content(self, text: str) -> set[str]:
        """Its numbers, and the beginnings of its content words, so that an ending makes little difference."""
        common = () if self.language.grammar else self.language.signs.words
        return {self._stem(key) for key in keys(text) if not (key in common or self._grammar.is_function_word(key))}

    def subject(self, text: str) -> set[str]:
        """The part of its `content` that tells one task from another."""
        telling = (key for key in keys(text) if key not in self.words.vague and not self._grammar.is_negation(key))
        return self.content(" ".join(telling))

    def directive(self, text: str) -> Directive | None:
        """The first that names concrete work, since speakers often begin several times."""
        found = list(self._directives(text))
        return next((each for each in found if self.is_work(each.action)), found[0] if found else None)

    def imperative(self, action: str) -> str | None:
        """The action as a line of a list, if it is an imperative as it stands."""
        if forbidding := self.words.forbidding.match(action):
            return self.as_item(" ".join([*self.words.forbidding_words, action[forbidding.end() :]]))
        return None if self.words.not_imperative.match(action) else self.as_item(action)

    def has_imperative_form(self, text: str) -> bool:
        """It is no sign of a task, since "Imagine a world" has it too. A task that has it needs no other wording."""
        found = self.words.imperative_form.match(text)
        return found is not None and self.may_be_name(found["verb"])

    def as_item(self, text: str) -> str:
        """As a line of a list: with a capital, and without a closing mark or thanks."""
        bare = " ".join(text.split()).rstrip(_CLOSING_MARKS)
        ending = self.words.courtesy.search(bare)
        if ending and not ending[0].strip().isupper():  # The "A" of "plan A" is no article.
            bare = bare[: ending.start()].rstrip(_CLOSING_MARKS)
        first = bare.partition(" ")[0]
        return capitalised(bare) if first.islower() and not _ADDRESS_OR_CODE.search(first) else bare

    def tagged_owner(self, text: str) -> str | None:
        """The first "@kim" or "owner: Kim"."""
        labelled = [found for found in self.words.assignee.matches(text) if self.may_be_name(found["owner"])]
        tags = [*_HANDLE.finditer(text), *labelled]
        return min(tags, key=lambda found: found.start())["owner"].lstrip("@") if tags else None

    def may_be_name(self, name: str) -> bool:
        if self.words.team.fullmatch(name):
            return not any(word in self._grammar.subjects for word in keys(name))
        grammar = self._grammar
        words = {word.lower() for word in name.split() if word not in self.words.name_links}
        others = (grammar.function_words, grammar.openers, grammar.days, self.words.not_names)
        begins_with_verb = " " in name and self.is_work(name)  # "Tell Priya to pay"
        return all(words.isdisjoint(other) for other in others) and not begins_with_verb

    def _stem(self, key: str) -> str:
        if self._grammar.is_number(key):
            return key
        return lexicon.anywhere().plural_endings.removed_from(stem(key))[:_STEM_LETTERS]

    def _directives(self, text: str) -> Iterator[Directive]:
        opening = self.words.before_imperative.match(text)
        bare = text[opening.end() :] if opening else text
        has_verb_first = self.is_work(bare) and not self.words.after_noun.match(bare)
        is_bare = (has_verb_first or bool(self.words.checking.match(bare))) and not text.endswith("?")
        for found in self.words.lead_in.matches(text):
            parts = {name: part for name, part in found.groupdict().items() if part}
            action, before = parts.get("action", "").strip(), text[: found.start()]
            name = parts.get("addressed") or parts.get("named") or parts.get("called")
            if name and not self.may_be_name(name):
                if "addressed" not in parts:
                    continue
                name = None
            # In "I don't think we should ship it", the lead-in asks for nothing.
            verb = action.partition(" ")[0]
            is_denied = self.negations(re.split(r"[,;:]", before)[-1]) or self.words.denial.search(found[0] + verb)
            if not action or is_denied or ("minuted" in parts and not self._is_minuted(parts["named"], verb)):
                continue
            if is_bare and found.start() > len(text) - len(bare):
                break
            if "named" in parts and self.words.passive.match(action):
                name = None
            is_listeners = "you" in parts or "called" in parts
            yield Directive(action, before, name and name.lstrip("@"), "self" in parts, is_listeners)
            is_bare = False
        if is_bare:
            yield Directive(bare, is_bare=True)

    def _is_minuted(self, name: str, verb: str) -> bool:
        """Minutes say "Ann to send the notes". "Talk to Ann" and "Go to the bank" only look like that."""
        is_verb = verb in self.words.minuted_anyway or (verb.islower() and not self._grammar.is_function_word(verb))
        return is_verb and name.lower() not in self.words.not_minuted
