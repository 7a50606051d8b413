"""One run over the notes that have changed: learn the folder's tags, choose, and write."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import TYPE_CHECKING

from llmkit.core.engine.engine import Engine
from llmkit.core.errors import InputError, LlmkitError
from llmkit.core.inputs.document import Document
from llmkit.core.jobs.job import Runner
from llmkit.core.jobs.tags.job import Shortlisted, Tagged, Tags
from llmkit.core.language import tag_names
from llmkit.core.notes.index import REFUSED, Entry, Index, signature
from llmkit.core.notes.ledger import Ledger
from llmkit.core.notes.note_file import NoteFile, digest
from llmkit.core.notes.survey import NoteResult, root_key
from llmkit.core.notices import Progress, log

if TYPE_CHECKING:
    from llmkit.core.notes.learner import Learner
    from llmkit.core.notes.tagger import NoteTagger

_LEAST_EXAMPLES = 16
_NOTES_A_ROUND = 256


@dataclass
class _Pending:
    file: NoteFile
    entry: Entry


class TaggingRun:
    def __init__(
        self, tagger: "NoteTagger", engine: Engine | Runner, index: Index, roots: list[str], is_late: Callable[[], bool]
    ) -> None:
        self._tagger, self._engine, self._index = tagger, engine, index
        self._roots, self._is_late = roots, is_late
        self._ledger = Ledger(index, dry_run=tagger.dry_run)
        self._spellings: dict[str, str] = {}

    def results(self, survey: Iterable[tuple[str, bytes] | InputError]) -> Iterator[NoteResult]:
        # Every changed note is read before any is tagged, since the tags in them are the vocabulary.
        found: list[tuple[str, bytes] | NoteResult] = []
        for item in survey:
            if self._is_late():
                break
            found += self._take_in(item)
        self._index.drop_unused_vectors()
        self._index.commit()
        with ExitStack() as stack:
            needed = any(isinstance(item, tuple) for item in found) and not self._is_late()
            job, learner = self._prepare(stack) if needed else (Tags(), None)
            for start in range(0, len(found), _NOTES_A_ROUND):
                results = self._round(found[start : start + _NOTES_A_ROUND], job, learner)
                for done, result in enumerate(results, start + 1):
                    yield from [result] if result else ()
                    self._tagger.on_progress(Progress("Tagging", done, len(found), "inputs"))
        if self._is_late():
            log.debug("the time is up; the next run goes on from here")

    def _take_in(self, item: tuple[str, bytes] | InputError) -> list[tuple[str, bytes] | NoteResult]:
        if isinstance(item, InputError):
            return [NoteResult(self._roots[0], error=item)]
        path, key = item
        try:
            file = NoteFile.read(path)
        except InputError as error:
            return [self._refused(path, self._index.entry(key) or Entry(key), error)]
        entry, tagger = self._ledger.look_up(key, file), self._tagger
        is_known = self._index.entry(key) or entry.judged
        entry.judged = "" if entry.judged == REFUSED else entry.judged
        self._index.put(entry)
        if entry.judged == entry.content and entry.terms == tagger.terms and not tagger.force:
            return []
        own = set(entry.tags) - (self._ledger.given(key) if tagger.force else set())
        return [item] if tagger.add or not own else [] if is_known else [NoteResult(path, tuple(entry.tags))]

    def _prepare(self, stack: ExitStack) -> tuple[Tags, "Learner | None"]:
        """The folder is learnt from the user's own tags only, so that a wrong guess of ours does not spread."""
        tagger, examples, used = self._tagger, [], []
        for folder in {key[: key.rindex(os.sep.encode()) + 1] for key in map(root_key, self._roots)}:
            for entry in (entry for entry in self._index.tagged(folder) if os.path.lexists(entry.path)):
                used += entry.tags
                given = self._ledger.given(entry.path)
                if own := [tag for tag in entry.tags if tag not in given]:
                    examples.append((entry, own))
        self._spellings = tag_names.commonest_spellings(used)
        learnt = tag_names.commonest_spellings(tag for _, own in examples for tag in own)
        job = Tags(tagger.vocabulary or sorted(learnt.values()) or None, max_tags=tagger.max_tags)
        if tagger.thorough or len(examples) < _LEAST_EXAMPLES or not job.vocabulary:
            return job, None
        from llmkit.core.notes.learner import Learner

        return job, Learner.open(stack, tagger, self._index, job.vocabulary, examples, self._is_late)

    def _round(
        self, items: list[tuple[str, bytes] | NoteResult], job: Tags, learner: "Learner | None"
    ) -> Iterator[NoteResult | None]:
        """In order. The notes that need the language model go through it together."""
        slots: list[_Pending | NoteResult | None] = []
        questions: deque[Document] = deque()
        for item in items:
            if isinstance(item, NoteResult):
                slots.append(item)
            elif not self._is_late() and (note := self._read_again(*item)):
                answer = learner.judge(note.file.content, note.entry.content, job.max_tags) if learner else None
                if isinstance(answer, Tagged) or not note.file.content:
                    slots.append(self._settle(note, answer if isinstance(answer, Tagged) else Tagged()))
                else:
                    slots.append(note)
                    questions.append(answer if isinstance(answer, Shortlisted) else Document(note.file.content))
        with closing(job.run_many(self._engine, questions, stop=self._is_late)) as answers:
            for slot in slots:
                if not isinstance(slot, _Pending):
                    yield slot
                elif isinstance(reply := next(answers, None), LlmkitError):
                    yield self._refused(slot.file.path, slot.entry, reply)
                elif reply:
                    yield self._settle(slot, reply)

    def _read_again(self, path: str, key: bytes) -> _Pending | None:
        """None if it has changed since it was taken in: the next run sees to that."""
        try:
            file, entry = NoteFile.read(path), self._index.entry(key)
        except InputError:
            return None
        return (
            _Pending(file, entry)
            if entry and (entry.signature, entry.content) == (file.signature, digest(file.content))
            else None
        )

    def _settle(self, note: _Pending, chosen: Tagged) -> NoteResult | None:
        file, entry, tagger = note.file, note.entry, self._tagger
        spell = self._spellings.setdefault
        tags = chosen.tags if tagger.vocabulary else tuple(spell(tag_names.identity(tag), tag) for tag in chosen.tags)
        seen = set(map(tag_names.identity, [*entry.tags, *self._ledger.given(entry.path)]))
        new = [tag for tag in tags if tag_names.identity(tag) not in seen]
        try:
            diff = self._ledger.add(file, entry, new) if new else ""
        except InputError as error:
            return self._refused(file.path, entry, error)
        if diff is not None:
            entry.judged, entry.terms = entry.content, tagger.terms
            self._index.put(entry)
        self._index.commit()
        if diff is None:
            log.debug("%s was edited meanwhile, and is left for the next run", file.path)
            return NoteResult(file.path, tags, chosen.intent)
        return NoteResult(file.path, tags, chosen.intent, tuple(new), bool(new) and not tagger.dry_run, diff)

    def _refused(self, path: str, entry: Entry, error: LlmkitError) -> NoteResult:
        """A fault of the note's own is reported once, and again only when the note changes."""
        if isinstance(error, InputError) and os.path.exists(path):
            entry.signature, entry.judged = signature(os.stat(path)), REFUSED
            self._index.put(entry)
            self._index.commit()
        return NoteResult(path, error=error)
