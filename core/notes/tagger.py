"""Tagging a folder of notes in place, incrementally."""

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
from llmkit.core.notes.survey import NoteResult, root_key, unsettled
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
    on_progress: OnProgress = ignore_progress

    @cached_property
    def terms(self) -> str:
        return hashlib.sha256(ascii(sorted(self.vocabulary)).encode()).hexdigest()[:16] if self.vocabulary else ""

    def tag(self, engine: "Engine | Runner", *paths: str | PathLike[str]) -> Iterator[NoteResult]:
        """A result for each note that is new or changed. The engine is not loaded unless a note needs it."""
        deadline = time.monotonic() + (float("inf") if self.max_seconds is None else self.max_seconds)
        roots = [os.fspath(path) for path in paths]

        def survey(index: Index) -> Iterator[tuple[str, bytes] | InputError]:
            for root in roots:
                yield from unsettled(root, self.exclude, index, add=self.add, force=self.force, terms=self.terms)

        def work(index: Index) -> Iterator[NoteResult]:
            if next(survey(index), None):
                from llmkit.core.notes.tagging_run import TaggingRun

                with self._alone(roots) as is_alone:
                    if is_alone:
                        run = TaggingRun(self, engine, index, roots, lambda: time.monotonic() > deadline)
                        yield from run.results(survey(index))

        return self._with_index(work)

    def undo(self, *paths: str | PathLike[str]) -> Iterator[NoteResult]:
        """Take back the tags that the last run added at these paths. Later edits stay."""
        from llmkit.core.notes.ledger import Ledger

        roots = [os.fspath(path) for path in paths]

        def work(index: Index) -> Iterator[NoteResult]:
            with self._alone(roots) as is_alone:
                if not is_alone:
                    raise WriteError("another run is tagging these notes; undo it when it has ended")
                yield from Ledger(index, dry_run=self.dry_run).undo(roots)

        return self._with_index(work)

    def _with_index(self, work: Callable[[Index], Iterator[NoteResult]]) -> Iterator[NoteResult]:
        for is_rebuilt in (False, True):
            try:
                with writing(index_path()):
                    index = Index(scratch=self.dry_run)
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
    def _alone(self, roots: list[str]) -> Iterator[bool]:
        """Whether no other run has these roots. Runs on other folders go on beside this one."""
        from llmkit.core.locks import try_lock

        if self.dry_run:
            yield True
            return
        with try_lock(sorted(set(map(root_key, roots)))) as is_held:
            if not is_held:
                log.debug("another run is tagging these notes, so this one ends")
            yield is_held
