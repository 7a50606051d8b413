"""The user's own spellings: one spelling, or one `heard => written`, a line."""

from dataclasses import dataclass
from functools import cached_property

from llmkit.core.errors import UsageError
from llmkit.core.jobs.cleanup.words import SPACELESS, Word, replace, split_words
from llmkit.core.language.spelling import capitalised

_ARROW = "=>"
_OTHER_ARROWS = ("->", "→", " = ", "\t")
_POSSESSIVE = "'s"


@dataclass(frozen=True)
class Dictionary:
    entries: tuple[tuple[str, str], ...] = ()
    """What is heard, and what is written for it."""

    @classmethod
    def parse(cls, text: str) -> "Dictionary":
        entries = []
        for number, line in enumerate(map(str.strip, text.splitlines()), 1):
            if not line or line == "#" or line.startswith("# "):
                continue
            heard, arrow, written = (" ".join(part.split()) for part in line.partition(_ARROW))
            has_other_arrow = not arrow and any(sign in line for sign in _OTHER_ARROWS)
            if not _keys(heard) or (arrow and not written) or _ARROW in written or has_other_arrow:
                raise UsageError(
                    f"line {number} of the dictionary is {line[:60]!r}; write one spelling, or 'heard => written'"
                )
            entries.append((heard, written or heard))
        return cls(tuple(entries))

    def apply(self, words: list[Word]) -> None:
        """The longest entry wins, and of two that are alike the later."""
        at = 0
        while self.entries and at < len(words):
            for length in range(min(self._longest, len(words) - at), 0, -1):
                if self._apply_at(words, at, at + length):
                    break
            at += 1

    def _apply_at(self, words: list[Word], start: int, end: int) -> bool:
        said = words[start:end]
        if any(word.is_fixed or word.ends_sentence for word in said[:-1]) or said[-1].is_fixed:
            return False
        *leading, last = (word.key for word in said)
        ending = said[-1].text[-len(_POSSESSIVE) :] if (*leading, last) not in self._by_keys else ""
        if not (entry := self._by_keys.get((*leading, last.removesuffix(_POSSESSIVE) if ending else last))):
            return len(said) == 1 and self._apply_within(words, start)
        heard, written = entry
        # "gonna => going to" is an ordinary phrase, while "npm" is a spelling even at the start of a sentence.
        is_spelling = heard.lower() == written.lower() or not written.islower()
        if not is_spelling and said[0].text[0].isupper() and (not start or words[start - 1].ends_sentence):
            written = capitalised(written)
        replace(words, start, end, written + ending, "dictionary")
        word = words[start]
        word.is_fixed = is_spelling
        if written.endswith(".") and word.mark == ".":
            word.set_mark("")
        return True

    def _apply_within(self, words: list[Word], at: int) -> bool:
        """In a script without spaces, a word of ours is a whole clause."""
        text = words[at].text
        if not SPACELESS.search(text):
            return False
        for heard, written in self.entries:
            text = text.replace(heard, written) if SPACELESS.search(heard) else text
        if text != words[at].text:
            replace(words, at, at + 1, text, "dictionary")
        return True

    @cached_property
    def _by_keys(self) -> dict[tuple[str, ...], tuple[str, str]]:
        """What is written is a spelling too, so that "sqlite" is mended by "sequel light => SQLite"."""
        spellings = {_keys(written): (written, written) for _, written in self.entries if not written.islower()}
        return spellings | {_keys(heard): (heard, written) for heard, written in self.entries}

    @cached_property
    def _longest(self) -> int:
        return max(map(len, self._by_keys))


def _keys(text: str) -> tuple[str, ...]:
    return tuple(word.key for word in split_words(text) if any(map(str.isalnum, word.key)))
