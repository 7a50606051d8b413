"""Where a text's front matter lies. Finding it needs no YAML parser, so a reader that only skips it loads none."""

import json
import re
from dataclasses import dataclass

_OPENING_FENCE = re.compile(
    r"\ufeff?(?P<blank_lines>(?:[ \t\r]*\n)*)"
    r"(?P<fence>---|\+\+\+|;;;|= yaml =)[ \t]*(?P<language>[a-z]*)[ \t\r]*\n"
)
_BEFORE_BARE_JSON = re.compile(r'\ufeff?\s*(?=\{\s*["}])')
_FENCE_LANGUAGES = {"---": "yaml", "= yaml =": "yaml", "+++": "toml", ";;;": "json"}
_KEY_OF_ANY_LANGUAGE = re.compile(r"[\w\"'-]+ *[:=]")
_ONE_WORD_KEY = re.compile(r"""[ \t]*(?:[^\W\d][\w.-]*|"[^"]*"|'[^']*')[ \t]*(?::(?!//)|=)""")
_OPENING_BRACE = re.compile(r"\s*\{(?![{%])")  # Two braces, or one and a percent sign, open a template's tag.
_ANY_YAML_KEY = re.compile(r":(?:\s|$)")


@dataclass(frozen=True)
class Location:
    """`text[start:end]` is the source of the front matter, without its fences."""

    language: str
    start: int
    end: int
    body_start: int


def body_start(text: str) -> int:
    """Where the body begins, or 0 without front matter. Fenced front matter with a syntax error is skipped too."""
    try:
        location = locate(text)
    except (ValueError, RecursionError):
        return 0
    if location is None:
        return 0
    # `---` is also Markdown's horizontal rule, so what follows it decides. The other fences mean nothing else.
    opens_with_dashes = text[: location.start].lstrip("\ufeff \t\r\n").startswith("---")
    if opens_with_dashes and _is_prose(text[location.start : location.end]):
        return 0
    return location.body_start


def locate(text: str) -> Location | None:
    """The front matter, or None. Raises ValueError if its end cannot be found, which makes it unsafe to edit."""
    text = without_lone_returns(text)
    if bare_json := _BEFORE_BARE_JSON.match(text):
        _, end = json.JSONDecoder().raw_decode(text, bare_json.end())
        return Location("json", bare_json.end(), end, body_start=end)
    opening = _OPENING_FENCE.match(text)
    if not opening:
        return None
    closing = _closing_fence(opening["fence"]).search(text, opening.end())
    # Below blank lines, a fence is a horizontal rule unless it is closed and a key follows it at once.
    if opening["blank_lines"] and not (closing and _KEY_OF_ANY_LANGUAGE.match(text, opening.end())):
        return None
    if not closing:
        raise ValueError(f"its opening {opening['fence']} is never closed")
    language = opening["language"] or _FENCE_LANGUAGES[opening["fence"]]
    return Location(language, opening.end(), closing.start(), body_start=closing.end())


def without_lone_returns(text: str) -> str:
    """With LF for the CR that ends a line on old Macs. Both are one character, so every position stays valid."""
    return re.sub(r"\r(?!\n)", "\n", text)


def _closing_fence(opening: str) -> re.Pattern[str]:
    # YAML may also end with three dots, as it does in Pandoc and Jekyll.
    fence = r"---|\.\.\." if opening == "---" else re.escape(opening)
    return re.compile(rf"^(?:{fence})[ \t\r]*(?:\n|\Z)", re.MULTILINE)


def _is_prose(source: str) -> bool:
    """Whether the first paragraph reads as prose, and not as keys and values."""
    lines = _first_paragraph(source)
    if not lines or _OPENING_BRACE.match(lines[0]):
        return False
    if any(_ONE_WORD_KEY.match(line) for line in lines):
        return False
    # A key of several words (`date created:`) looks like a sentence with a colon, so then every line must fit.
    if not _ANY_YAML_KEY.search(lines[0]):
        return True
    return not all(_ANY_YAML_KEY.search(line) or line.startswith((" ", "\t", "- ", "]", "}")) for line in lines)


def _first_paragraph(source: str) -> list[str]:
    """The first run of lines that are not blank, without comments."""
    lines: list[str] = []
    for line in source.splitlines():
        if not line.strip():
            if lines:
                break
        elif not line.lstrip().startswith("#"):
            lines.append(line)
    return lines
