"""TOML front matter. Its parser gives no positions, so each likely place is offered, to be checked by parsing."""

import json
import re
import tomllib
from collections.abc import Iterator, Sequence

from llmkit.core.inputs.front_matter.splice import Item, Splice, after_last, insertion, split_scalar

_STRING = r'''"""(?:\\.|[^\\])*?"""|\'\'\'.*?\'\'\'|"(?:\\.|[^"\\\n])*"|'[^'\n]*\''''
_IN_ARRAY = re.compile(rf"[\s,]+|#[^\n]*|(?P<item>{_STRING}|[^\s,#\[\]]+)", re.DOTALL)
_KEY = re.compile(r"""(?<![\w-])["']?tags["']?[ \t]*=[ \t]*""", re.IGNORECASE)


class TomlMatter:
    def __init__(self, source: str) -> None:
        self._source = source
        values = tomllib.loads(source)
        # Zola keeps tags in this table, and Hugo at the top.
        self._in_taxonomies = isinstance(values.get("taxonomies"), dict) and "tags" not in values
        table = values["taxonomies"] if self._in_taxonomies else values
        self._value = table.pop(next((key for key in table if key.lower() == "tags"), "tags"), None)
        items = split_scalar(self._value) if isinstance(self._value, str) else self._value or []
        if not isinstance(items, list) or any(isinstance(item, list | dict) for item in items):
            raise ValueError("its tags are not a list of words")
        self.tags: list[str] = list(map(str, items))
        self.rest: object = repr(values)
        self.title = str(values.get("title", ""))

    def additions(self, tags: Sequence[str], newline: str) -> Iterator[list[Splice]]:
        source = self._source
        if self._value is None:
            yield from self._new_key(f"tags = [{', '.join(_spelled(tag, '') for tag in tags)}]", newline)
        for key in _KEY.finditer(source):
            if source.startswith("[", key.end()):
                items = list(_items(source, key.end() + 1))
                spelled = [_spelled(tag, source[items[-1].start] if items else "") for tag in tags]
                yield [after_last(source, key.end() + 1, items, spelled, newline)]
            elif string := re.compile(_STRING, re.DOTALL).match(source, key.end()):
                more = "".join(f", {_spelled(tag, string[0][0])}" for tag in tags)
                yield [insertion(string.start(), "["), insertion(string.end(), f"{more}]")]
                yield [Splice(*string.span(), f"[{', '.join(_spelled(tag, '') for tag in (*self.tags, *tags))}]")]

    def _new_key(self, line: str, newline: str) -> Iterator[list[Splice]]:
        source = self._source
        if self._in_taxonomies:
            for table in re.finditer(r"(?m)^[ \t]*\[[ \t]*taxonomies[ \t]*\].*\n", source):
                yield [insertion(table.end(), line + newline)]
            for inline in re.finditer(r"(?m)^[ \t]*taxonomies[ \t]*=[ \t]*\{", source):
                yield from ([insertion(inline.end(), f" {line}{comma}")] for comma in (",", ""))
            line = f"taxonomies.{line}"
        lines = source.splitlines(keepends=True)
        for number in (n for n, text in enumerate(lines) if text.lstrip().startswith("[")):
            while number and lines[number - 1].lstrip()[:1] in ("", "#"):  # A table keeps its comment and blank line.
                number -= 1
            yield [insertion(sum(map(len, lines[:number])), line + newline)]
        yield [insertion(len(source), line + newline)]


def _items(source: str, position: int) -> Iterator[Item]:
    while token := _IN_ARRAY.match(source, position):
        position = token.end()
        if token["item"]:
            yield Item(*token.span())


def _spelled(tag: str, quote: str) -> str:
    return f"'{tag}'" if quote == "'" and "'" not in tag and tag.isprintable() else json.dumps(tag, ensure_ascii=False)
