"""A note's text, and edits to its tags. No edit is returned until the result has been parsed and compared."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from llmkit.core.errors import InputError
from llmkit.core.inputs.front_matter.splice import Matter, Splice, applied, insertion
from llmkit.core.inputs.front_matter.toml_syntax import TomlMatter
from llmkit.core.inputs.front_matter.yaml_syntax import JsonMatter, YamlMatter
from llmkit.core.inputs.layout import blocks

MAX_MATTER_CHARACTERS = 2**18
_OPENER = re.compile(
    r"\ufeff?(?P<blank>(?:[ \t\r]*\n)*)(?P<fence>---|\+\+\+|;;;|= yaml =)[ \t]*(?P<language>[a-z]*)[ \t\r]*\n"
)
_JSON_OPENER = re.compile(r'\ufeff?\s*(?=\{\s*["}])')
_LANGUAGES: dict[str, Callable[[str], Matter]] = {
    "yaml": YamlMatter,
    "yml": YamlMatter,
    "toml": TomlMatter,
    "json": JsonMatter,
}
_FENCES = {"---": "yaml", "= yaml =": "yaml", "+++": "toml", ";;;": "json"}
_INLINE_TAG = re.compile(
    r"`[^`]*`|\[\[[^][]*\]\]|<[^<>]*>|(?<!\S)#(?!(?=[a-f]*\d)(?:[\da-f]{3}){1,2}\b)([\w/-]*[^\W\d][\w/-]*)",
    re.IGNORECASE,
)


class Note:
    def __init__(self, text: str, name: str = "the note") -> None:
        self.text, self._name = text, name
        line_end = re.search(r"\r\n|\r|\n", text)
        self._newline = line_end[0] if line_end else "\n"
        self._matter: Matter | None = None
        self._start = self.head_length = int(text.startswith("\ufeff"))
        try:
            self._find_matter(re.sub(r"\r(?!\n)", "\n", text))  # A lone CR is one character too, so positions hold.
        except (ValueError, RecursionError) as error:
            cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
            raise InputError(f"{name} has front matter that cannot be read: {cause}; correct it") from error

    @property
    def tags(self) -> list[str]:
        return self._matter.tags if self._matter else []

    @property
    def title(self) -> str:
        return self._matter.title if self._matter else ""

    @property
    def body(self) -> str:
        return self.text[self.head_length :].replace("\r\n", "\n").replace("\r", "\n")

    @property
    def inline_tags(self) -> list[str]:
        body = self.body
        spans = (span for block in blocks(body) for span in block.spans) if re.search(r"(?<!\S)#\w", body) else ()
        return [tag.strip("/") for start, end in spans for tag in _INLINE_TAG.findall(body[start:end]) if tag]

    def with_tags(self, tags: Sequence[str]) -> list[Splice]:
        ways: Iterator[list[Splice]]
        if self._matter:
            ways = (self._shifted(way) for way in self._matter.additions(tags, self._newline))
        else:
            (splice,) = next(YamlMatter("").additions(tags, self._newline))
            ways = iter([[insertion(self._start, f"---{self._newline}{splice.text}---{self._newline}")]])
        if found := self._first_that_gives(ways, [*self.tags, *tags]):
            return found
        raise InputError(
            f"{self._name} has front matter that tags cannot be added to safely; add a line 'tags: []' to it"
        )

    def without_tag(self, tag: str) -> list[Splice]:
        """Empty if the note does not have it, or if it cannot be taken out alone."""
        if tag not in self.tags:
            return []
        return self._first_that_gives(self._removals(tag), [other for other in self.tags if other != tag])

    def _removals(self, tag: str) -> Iterator[list[Splice]]:
        spellings = (json.dumps(tag, ensure_ascii=False), "'" + tag.replace("'", "''") + "'", tag)
        item = f"(?:{'|'.join(map(re.escape, spellings))})"
        for pattern in (
            rf"(?<=[\r\n])[ \t]*- +{item}[ \t]*(?:\r\n|\r|\n)",
            rf",\s*{item}",
            rf"{item}\s*,[ \t]*",
            f" {item}",
            item,
        ):
            for found in re.compile(pattern).finditer(self.text, self._start, self.head_length):
                yield [Splice(*found.span(), "")]

    def _shifted(self, splices: list[Splice]) -> list[Splice]:
        return [Splice(start + self._start, end + self._start, text) for start, end, text in splices]

    def _first_that_gives(self, ways: Iterable[list[Splice]], tags: list[str]) -> list[Splice]:
        for splices in ways:
            try:
                new = Note(applied(self.text, splices))
            except InputError:
                continue
            rest = self._matter.rest if self._matter else []
            if new._matter and (new.tags, new._matter.rest, new.body) == (tags, rest, self.body):
                return splices
        return []

    def _find_matter(self, text: str) -> None:
        if bare := _JSON_OPENER.match(text):
            end = json.JSONDecoder().raw_decode(text, bare.end())[1]
            return self._parse(text, "json", bare.end(), end, end)
        if not (opener := _OPENER.match(text)):
            return None
        fence = re.escape(opener["fence"]) + r"|\.\.\." * (opener["fence"] == "---")
        closer = re.compile(rf"^(?:{fence})[ \t\r]*(?:\n|\Z)", re.MULTILINE).search(text, opener.end())
        if opener["blank"] and not (closer and re.match(r"[\w\"'-]+ *[:=]", text[opener.end() :])):
            return None  # A rule across the page.
        if not closer:
            raise ValueError(f"its opening {opener['fence']} is never closed")
        return self._parse(
            text, opener["language"] or _FENCES[opener["fence"]], opener.end(), closer.start(), closer.end()
        )

    def _parse(self, text: str, language: str, start: int, end: int, head_length: int) -> None:
        if language not in _LANGUAGES:
            raise ValueError(f"it is written in {language}, not in YAML, TOML or JSON")
        if end - start > MAX_MATTER_CHARACTERS:
            raise ValueError(f"it is longer than the limit of {MAX_MATTER_CHARACTERS} characters")
        self._matter, self._start, self.head_length = _LANGUAGES[language](text[start:end]), start, head_length
