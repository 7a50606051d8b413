"""Tagging a folder of notes in place, incrementally.

Most runs from cron find nothing new and should end at once, so the parsers, the engine and the locks are imported only
after a changed note has been found.
"""

import hashlib
import os
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING

from llmkit.core.errors import InputError, WriteError
from llmkit.core.files import writing
from llmkit.core.notes.index import Index, index_path, is_damage
from llmkit.core.notes.survey import NotePath, NoteResult, changed_notes, root_key
from llmkit.core.notices import OnProgress, ignore_progress, log

if TYPE_CHECKING:
    from llmkit.core.engine.engine import Engine
    from llmkit.core.jobs.job import Runner


@dataclass(frozen=True)
class NoteTagger:
    """Adds tags to the front matter of Markdown notes, and changes no other byte. See docs/notes.md."""

    vocabulary: Sequence[str] | None = None
    """Without one, the tags that the folder already uses."""
    _: KW_ONLY
    max_tags: int = 3
    add: bool = False
    force: bool = False
    thorough: bool = False
    dry_run: bool = False
    exclude: Sequence[str] = ()
    max_seconds: float | None = None
    offline: bool = False
    """Whether the embedding model may not be downloaded."""
    encoding: str | None = None
    """That of all the notes. Without it, each note's is detected."""
    on_progress: OnProgress = ignore_progress

    @cached_property
    def terms(self) -> str:
        """The hash of the vocabulary. A note is judged again when it differs from the one in the index."""
        if not self.vocabulary:
            return ""
        return hashlib.sha256(ascii(sorted(self.vocabulary)).encode()).hexdigest()[:16]

    def tag(self, engine: "Engine | Runner", *paths: str | PathLike[str]) -> Iterator[NoteResult]:
        """A result for each note that is new or changed. The engine is not loaded unless a note needs it."""
        deadline = float("inf") if self.max_seconds is None else time.monotonic() + self.max_seconds
        roots = [os.fspath(path) for path in paths]
        return self._with_index(lambda index: self._tag(engine, roots, deadline, index))

    def undo(self, *paths: str | PathLike[str]) -> Iterator[NoteResult]:
        """Take back the tags that the last run added at these paths. Later edits stay."""
        roots = [os.fspath(path) for path in paths]
        return self._with_index(lambda index: self._undo(roots, index))

    def _tag(self, engine: "Engine | Runner", roots: list[str], deadline: float, index: Index) -> Iterator[NoteResult]:
        if next(self._changed_notes(roots, index), None) is None:
            return
        from llmkit.core.notes.tagging_run import RunOptions, TaggingRun

        options = RunOptions(
            vocabulary=self.vocabulary,
            vocabulary_hash=self.terms,
            max_tags=self.max_tags,
            add=self.add,
            force=self.force,
            thorough=self.thorough,
            encoding=self.encoding,
            dry_run=self.dry_run,
            offline=self.offline,
            on_progress=self.on_progress,
            deadline=deadline,
        )
        with self._try_lock(roots) as may_run:
            if may_run:
                # The notes are listed again under the lock, since another run may have just tagged them.
                yield from TaggingRun(options, engine, index, roots).results(self._changed_notes(roots, index))

    def _undo(self, roots: list[str], index: Index) -> Iterator[NoteResult]:
        from llmkit.core.notes.ledger import Ledger

        with self._try_lock(roots) as may_run:
            if not may_run:
                raise WriteError("another run is tagging these notes; undo it when it has ended")
            yield from Ledger(index, dry_run=self.dry_run).undo(roots, self.encoding)

    def _changed_notes(self, roots: list[str], index: Index) -> Iterator[NotePath | InputError]:
        for root in roots:
            known = {} if self.force else index.up_to_date(root_key(root), add=self.add, vocabulary_hash=self.terms)
            yield from changed_notes(root, self.exclude, known)

    def _with_index(self, work: Callable[[Index], Iterator[NoteResult]]) -> Iterator[NoteResult]:
        """If the index turns out to be damaged, it is set aside and the work starts again, once, on a new one."""
        for is_rebuilt in (False, True):
            try:
                with writing(index_path()):
                    index = Index(in_memory=self.dry_run)
                with closing(index):
                    yield from work(index)
                return
            except sqlite3.Error as error:
                if is_rebuilt or not is_damage(error):
                    raise WriteError(
                        f"cannot use the tag index {index_path()}: {error}; check the free space there"
                    ) from error
            log.warning("the tag index was damaged, and is built again; earlier runs can no longer be undone")
            with writing(index_path()):
                index_path().replace(index_path().with_suffix(".damaged"))
                index_path().with_name(f"{index_path().name}-journal").unlink(missing_ok=True)

    @contextmanager
    def _try_lock(self, roots: list[str]) -> Iterator[bool]:
        """Whether this run may go on: a dry run always may, and another if it gets these roots to itself.

        Runs on other folders go on beside it.
        """
        from llmkit.core.locks import try_lock

        if self.dry_run:
            yield True
            return
        with try_lock(sorted({root_key(root) for root in roots})) as is_held:
            if not is_held:
                log.debug("another run is tagging these notes, so this one ends")
            yield is_held
