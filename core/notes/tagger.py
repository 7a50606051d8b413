"""Tagging a folder of notes in place, incrementally.

Most runs from cron find nothing new and should end at once, so the parsers, the engine and the locks are imported only
after a changed note has been found.
"""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from os import PathLike
from typing import TYPE_CHECKING, TypeVar

from llmkit.core.errors import InputError, WriteError
from llmkit.core.files import writing
from llmkit.core.notes.deadline import Deadline
from llmkit.core.notes.index import Index, index_path, is_damage
from llmkit.core.notes.options import TaggingOptions
from llmkit.core.notes.skipped_files import name_skipped_files
from llmkit.core.notes.survey import NotePath, NoteResult, changed_notes, root_key
from llmkit.core.notices import log

if TYPE_CHECKING:
    from llmkit.core.engine.engine import Engine
    from llmkit.core.jobs.job import Runner
    from llmkit.core.notes.forecast import TagForecast

T = TypeVar("T")


@dataclass(frozen=True)
class NoteTagger(TaggingOptions):
    """Adds tags to the front matter of Markdown notes, and changes no other byte. See docs/notes.md."""

    def tag(self, engine: "Engine | Runner", *paths: str | PathLike[str]) -> Iterator[NoteResult]:
        """A result for each note that is new or changed. The engine is not loaded unless a note needs it."""
        deadline = Deadline(self.max_seconds)
        roots = [os.fspath(path) for path in paths]
        name_skipped_files(roots, self.exclude, remember=not self.dry_run)
        return self._with_index(lambda index: self._tag(engine, roots, deadline, index))

    def check(self, *paths: str | PathLike[str]) -> list["TagForecast"]:
        """How well these notes would be tagged, at several values of `min_probability`. No note is changed."""
        roots = [os.fspath(path) for path in paths]
        trial = replace(self, dry_run=True, force=True, add=False, thorough=False)
        return list(trial._with_index(lambda index: trial._check(roots, index)))

    def undo(self, *paths: str | PathLike[str]) -> Iterator[NoteResult]:
        """Take back the tags that the last run added at these paths. Later edits stay."""
        roots = [os.fspath(path) for path in paths]
        return self._with_index(lambda index: self._undo(roots, index))

    def _tag(
        self, engine: "Engine | Runner", roots: list[str], deadline: Deadline, index: Index
    ) -> Iterator[NoteResult]:
        if next(self._changed_notes(roots, index), None) is None:
            return
        from llmkit.core.notes.tagging_run import TaggingRun

        with self._try_lock(roots) as may_run:
            if may_run:
                # The notes are listed again under the lock, since another run may have just tagged them.
                yield from TaggingRun(self, index, roots, deadline).results(engine, self._changed_notes(roots, index))
            elif self.review:
                raise WriteError("another run is tagging these notes; review them when it has ended")

    def _check(self, roots: list[str], index: Index) -> Iterator["TagForecast"]:
        from llmkit.core.notes.tagging_run import TaggingRun

        yield from TaggingRun(self, index, roots, Deadline(None)).forecasts(self._changed_notes(roots, index))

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

    def _with_index(self, work: Callable[[Index], Iterator[T]]) -> Iterator[T]:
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
