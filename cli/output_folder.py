"""`cleanup --output-dir`: each input written again, in its own format, with only the cleaned words changed."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

import llmkit
from llmkit.cli.results import Outcome

_Outcome = Outcome["llmkit.Cleaned"]
_TRANSCRIPT_SUFFIXES = (".srt", ".vtt", ".sbv", ".json", ".json3", ".tsv", ".csv", ".lrc")


class OutputFolder:
    def __init__(self, folder: Path, inputs: Sequence[str], *, is_resumable: bool, as_text: bool) -> None:
        """With `as_text`, a transcript has become plain text, and its name must say so."""
        self._as_text = as_text
        self._folder, self._roots = folder, [Path(path) for path in inputs]
        self._is_resumable = is_resumable
        self._written: set[Path] = set()

    def save(self, results: Iterable[_Outcome]) -> Iterator[_Outcome]:
        for (source, _), outcomes in groupby(results, key=_file):
            if Path(source).resolve() not in self._written:  # The output folder can lie inside one that is being read.
                yield from self._save_file(Path(source), outcomes)

    def _save_file(self, source: Path, outcomes: Iterator[_Outcome]) -> Iterator[_Outcome]:
        root = next((root for root in self._roots if root != source and source.is_relative_to(root)), source.parent)
        target = self._folder / source.relative_to(root)
        if self._as_text and target.suffix.lower() in _TRANSCRIPT_SUFFIXES:
            target = target.with_suffix(".txt")
        mailbox: list[bytes] = []
        for record, outcome in outcomes:
            if isinstance(record.text, llmkit.Document) and record.text.is_converted:
                target = target.with_name(f"{target.name}.txt")
            if record.message and self._is_resumable:
                raise llmkit.UsageError(f"{source} is written whole, so it cannot be resumed; leave out --output")
            data = record.message.data if record.message else None
            if isinstance(outcome, llmkit.Cleaned) and isinstance(record.text, llmkit.Document):
                try:
                    self._require_free(target)
                    data = record.text.to_bytes(outcome.edits)
                    if not record.message:
                        self._write_one(target, data, outcome.text)
                except llmkit.InputError as error:
                    outcome = error
            if record.message and data:
                mailbox.append(data)
            yield record, outcome
        if mailbox and self._is_free(target):
            self._write(target, b"".join(mailbox))

    def _write_one(self, target: Path, data: bytes, text: str) -> None:
        if target.suffix.lower() == ".eml":  # Scripts read a mail's cleaned text from this file.
            self._require_free(target.with_suffix(".txt"))
            self._write(target.with_suffix(".txt"), text.encode())
        self._write(target, data)

    def _write(self, target: Path, data: bytes) -> None:
        llmkit.write_atomically(target, data)
        self._written.add(target.resolve())

    def _require_free(self, target: Path) -> None:
        if not self._is_free(target):
            raise llmkit.InputError(f"{target} would overwrite an input or another result; choose another folder")

    def _is_free(self, target: Path) -> bool:
        is_input = any(_is_inside(target, root, self._folder) for root in self._roots)
        return not is_input and target.resolve() not in self._written


def _file(outcome: _Outcome) -> tuple[str, object]:
    """What the messages of one mailbox have in common, and no two other inputs."""
    record, _ = outcome
    return (record.message.mailbox, None) if record.message else (record.id, object())


def _is_inside(target: Path, root: Path, folder: Path) -> bool:
    """Whether `target` is the input `root`, or a file of that folder outside a subfolder set aside for the output."""
    target, root, folder = (Path(os.path.realpath(path)) for path in (target, root, folder))
    return target.is_relative_to(root) and (folder == root or not folder.is_relative_to(root))
