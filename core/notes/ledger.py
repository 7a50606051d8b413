"""Changing notes so that the index and the notes agree after a kill at any moment, and a change can be undone."""

import difflib
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from llmkit.core.errors import InputError
from llmkit.core.inputs.front_matter.splice import Splice, applied, inverted
from llmkit.core.locks import lock
from llmkit.core.notes.index import Change, Entry, Index
from llmkit.core.notes.inline_tags import inline_tags
from llmkit.core.notes.note_file import NoteFile, digest
from llmkit.core.notes.survey import NoteResult, root_key, unsettled


class Ledger:
    def __init__(self, index: Index, *, dry_run: bool) -> None:
        self._index = index
        self._dry_run = dry_run
        self._run = time.time_ns()

    def look_up(self, key: bytes, file: NoteFile) -> Entry:
        """The note's entry, brought up to date. A renamed note keeps its history."""
        index, content = self._index, digest(file.content)
        entry = index.entry(key)
        if not entry and (entry := index.moved_from(content)):
            index.move(entry, key)
        entry = entry or Entry(key)
        for change in index.changes(key):
            if not change.done:  # The run that began it was killed, and only the note can say how far it came.
                stands = set(change.tags) <= set(file.note.tags)
                index.end_change(change.id, stands=stands)
                entry.judged = entry.content if stands else entry.judged
        entry.signature, entry.content = file.signature, content
        entry.tags = list(dict.fromkeys(filter(str.strip, [*file.note.tags, *inline_tags(file.note.body)])))
        return entry

    def given(self, key: bytes) -> set[str]:
        """The tags that llmkit has added to this note, whether or not the user has kept them."""
        return {tag for change in self._index.changes(key) for tag in change.tags}

    def add(self, file: NoteFile, entry: Entry, tags: list[str]) -> str | None:
        """The diff, or None if the note was edited meanwhile."""
        old = file.note.text
        edit = file.note.add_tags(tags)
        new = edit.result.text
        file.encoded(new)
        if not self._dry_run:
            self._index.put(entry)
            head = digest(edit.result.head)
            number = self._index.begin_change(entry.path, self._run, tags, head, inverted(old, edit.splices))
            try:
                written = self._replace(file, new)
            except InputError:
                self._index.end_change(number, stands=False)
                raise
            self._index.end_change(number, stands=written)
            if not written:
                return None
            # If it has been edited again already, the old signature makes the next run look.
            with suppress(InputError):
                if (now := NoteFile.read(file.path)).note.text == new:
                    entry.signature = now.signature
        entry.tags += tags
        return _diff(file.path, old, new)

    def undo(self, roots: Sequence[str]) -> Iterator[NoteResult]:
        index = self._index
        for root in roots:  # Notes may have been renamed since.
            for found in unsettled(root, (), index, add=False, force=False, terms=""):
                if not isinstance(found, InputError) and not index.entry(found[1]):
                    with suppress(InputError):
                        index.put(self.look_up(found[1], NoteFile.read(found[0])))
        keys = {root: root_key(root) for root in roots}
        changes = [
            (root, c) for root, key in keys.items() for c in index.changes(key, below=key.endswith(os.sep.encode()))
        ]
        last = max((change.run for _, change in changes), default=0)
        for root, change in sorted((pair for pair in changes if pair[1].run == last), key=lambda pair: pair[1].path):
            below = os.fsdecode(change.path[len(keys[root]) :])
            path = os.path.join(root, below) if below else root
            try:
                yield from [self._take_back(path, change)] if Path(path).exists() else ()
                index.end_change(change.id, stands=False)
                index.commit()
            except InputError as error:
                yield NoteResult(path, error=error)

    def _take_back(self, path: str, change: Change) -> NoteResult:
        file = NoteFile.read(path)
        old = new = file.note.text
        if digest(file.note.head) == change.head:
            new = applied(old, (Splice(*splice) for splice in change.undo))
        else:
            note = file.note
            for tag in change.tags:
                note = note.without_tag(tag)
            new = note.text
            if left := [tag for tag in change.tags if tag in note.tags]:
                raise InputError(f"the tag '{left[0]}' cannot be taken out of {path} safely; remove it by hand")
        if new != old and not self._dry_run and not self._replace(file, new):
            raise InputError(f"{path} was edited just now; undo again")
        taken = tuple(tag for tag in change.tags if tag in file.note.tags)
        remaining = tuple(tag for tag in file.note.tags if tag not in taken)
        return NoteResult(path, remaining, None, taken, new != old and not self._dry_run, _diff(path, old, new))

    def _replace(self, file: NoteFile, text: str) -> bool:
        with lock(b"a note"):  # Runs on a folder and on its subfolder can reach the same note.
            return file.replace(text)


def _diff(path: str, old: str, new: str) -> str:
    lines = difflib.unified_diff(
        old.lstrip("\ufeff").splitlines(), new.lstrip("\ufeff").splitlines(), path, path, n=1, lineterm=""
    )
    return "".join(f"{line}\n" for line in lines)
