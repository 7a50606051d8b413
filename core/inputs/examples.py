"""What a user gives a job to go by: a file of choices, and a file of examples."""

import csv
import json
import re
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from llmkit.core.errors import InputError, LlmkitError, UsageError
from llmkit.core.inputs.decoding import decode_text, normalised, read_bytes
from llmkit.core.inputs.office.conversion import converted_table
from llmkit.core.inputs.records import RecordForm, Records
from llmkit.core.notices import log

_BULLET = re.compile(r"^[-*•] +")
_CHOICE_HEADINGS = ("label", "labels", "choice", "choices", "category", "class", "kind", "topic", "type")
_DESCRIPTION_HEADINGS = ("description", "meaning", "definition", "notes")
_MOST_TITLE_ROWS = 8


def read_examples(
    path: str | PathLike[str],
    answer: Literal["label", "data", "reply"] = "label",
    *,
    template: str | None = None,
    encoding: str | None = None,
) -> list[tuple[str, Any]]:
    """Each text and its `answer`, from JSON lines, a JSON list or a table. A row with no answer is left out.

    A file that has the fields of `template` gets its texts from that, as the records do.
    """
    source = _table_or_text(path, encoding)
    form: RecordForm = "jsonl" if source.lstrip().startswith(("{", "[")) else "csv"
    if source.lstrip().startswith("["):
        source = "\n".join(map(json.dumps, _json(source, path)))
    failures: list[LlmkitError] = []
    for each in dict.fromkeys([template, None]):
        try:
            rows = list(_rows(source, form, each, answer))
            break
        except InputError as error:
            failures.append(error)
    else:
        raise UsageError(f"cannot read the examples in {path}: {failures[0]}")
    examples = [(text, value) for text, value in rows if text.strip() and value is not None]
    if not examples:
        raise UsageError(f"{path} holds no example; give each row a 'text' and its '{answer}'")
    if len(examples) < len(rows):
        log.info("%d rows of %s have no text or no %s, and are no examples", len(rows) - len(examples), path, answer)
    return examples


def _table_or_text(path: str | PathLike[str], encoding: str | None = None) -> str:
    data = read_bytes(path)
    if (table := converted_table(data, str(path))) is not None:
        return normalised(table)
    return decode_text(data, str(path), encoding)


def _rows(source: str, form: RecordForm, template: str | None, answer: str) -> Iterator[tuple[str, Any]]:
    for record in Records([source.encode()], form, template=template, encoding="utf-8", answer=answer):
        if isinstance(record.text, LlmkitError):
            raise InputError(str(record.text))
        value = record.answer
        if answer != "data":
            value = None if value is None else as_label(value) or None
        elif form == "csv":
            value = _json(value, f"the data of row {record.id}") if value.strip() else None
        yield str(record.text), value


def as_label(value: Any) -> str:
    """JSON's numbers and booleans are labels too."""
    return value.strip() if isinstance(value, str) else json.dumps(value)


def read_choices(path: str | PathLike[str]) -> dict[str, str]:
    """Each choice and its description, which may be empty.

    A line is a choice, and any description follows a colon or a tab. A `.csv` file has them as its first two columns,
    and a `.json` file as a list, or as an object's keys and values.
    """
    source, suffix = _table_or_text(path), Path(path).suffix.lower()
    rows: list[list[str]]
    if suffix == ".json":
        value = _json(source, path)
        if not isinstance(value, list | dict):
            raise UsageError(f'{path} is no list of choices; write it as ["a", "b"]')
        rows = [[as_label(key), as_label(value[key] or "") if isinstance(value, dict) else ""] for key in value]
    elif suffix in (".csv", ".tsv", ".xlsx"):
        lines = [line for line in source.splitlines(keepends=True) if not line.lower().startswith("sep=")]
        separator = max("\t;,", key=lambda mark: sum(mark in line for line in lines))
        rows = [row for row in csv.reader(lines, delimiter=separator) if any(map(str.strip, row))]
        if (below := _below_header(rows)) is not None:
            rows = below
        elif rows:
            log.info("%s has no column named label, so its first row, '%s', is a choice too", path, rows[0][0])
    else:
        lines = [_BULLET.sub("", line.strip()) for line in source.splitlines() if not line.startswith("# ")]
        rows = [line.split("\t", 1) if "\t" in line else re.split(r":(?:\s|$)", line, maxsplit=1) for line in lines]
    choices: dict[str, str] = {}
    for label, description, *_ in ([cell.strip() for cell in (*row, "")] for row in rows if row[0].strip()):
        if choices.setdefault(label, description) != description:
            raise UsageError(f"{path} has the choice '{label}' twice; if a choice holds a colon, use a .csv file")
    return choices


def _below_header(rows: list[list[str]]) -> list[list[str]] | None:
    """The choices and descriptions in the columns that a header names. None if there is no header."""
    for number, row in enumerate(rows[:_MOST_TITLE_ROWS]):
        names = [cell.strip().lower() for cell in row]
        described = [at for at, name in enumerate(names) if name in _DESCRIPTION_HEADINGS]
        named = [at for at, name in enumerate(names) if name in _CHOICE_HEADINGS or (described and name == "name")]
        if named and (described or not number):
            columns = [named[0], described[0] if described else named[0] + 1]
            return [[below[at] if at < len(below) else "" for at in columns] for below in rows[number + 1 :]]
    return None


def _json(source: str, name: object) -> Any:
    try:
        return json.loads(source)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{name} is not JSON: {error}; correct it") from error
