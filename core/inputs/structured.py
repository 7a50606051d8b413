"""Telling data and code from prose. A job that punctuated them would spoil them, so they are refused by name."""

import csv
import json
import re
from pathlib import PurePath

from llmkit.core.inputs.front_matter.locate import body_start

_AS_TEXT = "give its prose as plain text"
_CURES = {
    "JSON": "for records, give one object a line and add --jsonl",
    "JSON Lines": "add --jsonl",
    "a table": "add --csv",
}
_SUFFIXES = {
    "JSON": ".json .json3 .geojson .ipynb",
    "JSON Lines": ".jsonl .ndjson",
    "a table": ".csv .tsv",
    "XML": ".xml .ttml .dfxp .srv3 .svg .rss .opml .enex .plist",
    "HTML": ".html .htm .xhtml",
    "YAML": ".yaml .yml",
    "a settings file": ".toml .ini .cfg .conf .properties",
    "LaTeX": ".tex .bib",
    "source code": ".py .js .ts .java .c .h .cpp .go .rs .rb .php .sh .sql .css",
}
_BEGINNINGS = {
    "XML": r"<\?xml\b|<tt\b",
    "HTML": r"(?i:<!doctype\s+html|<html\b)",
    "RTF": r"\{\\rtf",
    "a calendar or a contact card": r"BEGIN:V(?:CALENDAR|CARD)\b",
    "Advanced SubStation subtitles": r"\[Script Info\]",
    "LaTeX": r"\\documentclass\b",
    "source code": r"#!/",
    "a patch": r"diff --git ",
}
_JSON_START = re.compile(r'(?:\[\s*)*\{\s*(?:"[^"\n]*"\s*:|\})')
_ONE_ELEMENT = re.compile(r"<(?!(?:[biuv]|em|strong|font|span)\b)([A-Za-z][\w:.-]*)[^<>]*>\s*<.*</\1>\s*", re.DOTALL)
_COLUMN_NAME = re.compile(r"[^\W\d][^:.?!\t]{0,39}")
_ROWS_COMPARED = 5


def structure(text: str, name: str, *, is_note: bool) -> str | None:
    """What the text is, if it is no prose. A note may begin with JSON front matter, or with HTML."""
    start = text.lstrip()
    for kind, pattern in _BEGINNINGS.items():
        if re.match(pattern, start):
            return kind
    if json_kind := _json_kind(start, is_note=is_note):
        return json_kind
    suffix = PurePath(name).suffix.lower()
    for kind, suffixes in _SUFFIXES.items():
        if suffix in suffixes.split():
            return kind
    if is_note:
        return None
    if _ONE_ELEMENT.fullmatch(start):
        return "XML or HTML"
    return "a table" if _is_table(start) else None


def refusal(name: str, kind: str) -> str:
    return f"{name} is {kind}, not prose or a transcript; {_CURES.get(kind, _AS_TEXT)}"


def _json_kind(text: str, *, is_note: bool) -> str | None:
    if _JSON_START.match(text):
        body = text[body_start(text) :].lstrip()
        if body == text or not (body or is_note):
            return "JSON"
        return "JSON Lines" if body.startswith('{"') else None
    if not text.startswith("[") or is_note:
        return None
    try:
        return "JSON" if json.loads(text) else None
    except (ValueError, RecursionError):
        return None


def _is_table(text: str) -> bool:
    """Rows of one width under a header. In prose a comma has a space after it."""
    lines = [line for line in text[:8192].split("\n", _ROWS_COMPARED)[:_ROWS_COMPARED] if line]
    for separator in ",;\t":
        if len(lines) > 1 and separator in lines[0] and f"{separator} " not in lines[0]:
            header, *rows = csv.reader(lines, delimiter=separator)
            if (
                all(map(_COLUMN_NAME.fullmatch, header))
                and len(header) > 1
                and all(len(row) == len(header) for row in rows)
            ):
                return True
    return False
