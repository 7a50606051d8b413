"""Mail addresses and links that were spoken: "sam dot lee at example dot org"."""

from llmkit.core.jobs.cleanup.words import Word
from llmkit.core.language import lexicon
from llmkit.core.language.language import Language


def spoken_addresses(words: list[Word], language: Language) -> list[tuple[int, int, str]]:
    """The range of words of each, and how it is written."""
    found: list[tuple[int, int, str]] = []
    reader, at = _Reader(words, language), 0
    while at < len(words):
        if address := reader.address_around(at, earliest=found[-1][1] if found else 0):
            found.append(address)
            at = address[1]
        else:
            at += 1
    return found


class _Reader:
    def __init__(self, words: list[Word], language: Language) -> None:
        self._words, self._forms, self._grammar = words, language.spoken_forms, lexicon.grammar(language)
        forms = self._forms
        signs = {".": forms.dot, "/": forms.slash, "-": forms.dash, "_": forms.underscore}
        self._signs = {word: sign for sign, own in signs.items() for word in own}

    def address_around(self, at: int, earliest: int) -> tuple[int, int, str] | None:
        """If the word at `at` ends a domain. A recogniser may have written that part already: "sam at example.org"."""
        key = self._words[at].key
        is_spoken = key in self._forms.domain_endings and self._sign(at - 1) == "." and self._is_part(at - 2)
        is_written = "." in key and key.rpartition(".")[2] in self._forms.domain_endings and "@" not in key
        if not (is_spoken or is_written):
            return None
        start, end = self._start(at, earliest), self._end(at + 1)
        while start > earliest and self._words[start - 1].key == "w" and self._words[start].key in ("w", "www"):
            start -= 1
        text = self._joined(start, end)
        if "/" not in text and not text.startswith("www") and (user := self._user_start(start, earliest)) is not None:
            return user, end, f"{self._joined(user, start - 1)}@{text}"
        return (start, end, text) if end - start > 1 else None

    def _sign(self, at: int) -> str | None:
        is_joined = 0 < at < len(self._words) - 1 and not self._words[at - 1].mark and not self._words[at].mark
        return self._signs.get(self._words[at].key) if is_joined else None

    def _is_part(self, at: int) -> bool:
        """ "The dot com boom" has no name before its dot."""
        key = self._words[at].key
        return key not in self._grammar.articles - {"a", "my"} and all(each.isalnum() or each in ".-_" for each in key)

    def _start(self, at: int, earliest: int) -> int:
        while at - 2 >= earliest and self._sign(at - 1) in (".", "-", "_") and self._is_part(at - 2):
            at -= 2
        return at

    def _end(self, end: int) -> int:
        has_path = False
        while sign := self._sign(end):
            has_path = has_path or sign == "/"
            if not has_path and (sign != "." or self._words[end + 1].key not in self._forms.domain_endings):
                break
            end += 2
        return end

    def _user_start(self, domain: int, earliest: int) -> int | None:
        """In "look at example dot org" nobody is called "look", so a name of one word needs a word that leads to it."""
        last = domain - 2
        if last < earliest or self._words[domain - 1].key not in self._forms.at or self._words[last].mark:
            return None
        start, key = self._start(last, earliest), self._words[last].key
        if start < last or (not key.isalpha() and self._is_part(last) and not key.isdigit()):
            return start
        is_led = not last or bool(self._words[last - 1].mark) or self._words[last - 1].key in self._forms.before_address
        is_name = key.isalpha() and not self._grammar.is_function_word(key) and key not in self._forms.not_users
        return start if is_led and is_name else None

    def _joined(self, start: int, end: int) -> str:
        return "".join((start < at < end - 1 and self._sign(at)) or self._words[at].key for at in range(start, end))
