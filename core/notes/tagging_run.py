"""One run over the notes that have changed: read them, learn the folder's tags, choose, and write."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import TYPE_CHECKING

from llmkit.core.engine.engine import Engine
from llmkit.core.errors import InputError, LlmkitError, ModelError
from llmkit.core.inputs.document import Document
from llmkit.core.jobs.job import Runner
from llmkit.core.jobs.tags.job import NoteContent, Tagged, Tags
from llmkit.core.language import tag_names
from llmkit.core.notes.folder_tags import FolderTags
from llmkit.core.notes.index import REFUSED, Entry, Index, current_signature
from llmkit.core.notes.ledger import Ledger
from llmkit.core.notes.note_cache import NoteCache
from llmkit.core.notes.note_file import NoteFile, digest
from llmkit.core.notes.survey import NotePath, NoteResult
from llmkit.core.notices import OnProgress, Progress, log

if TYPE_CHECKING:
    from llmkit.core.notes.learner import Learner

_MIN_EXAMPLES = 16
_NOTES_PER_BATCH = 256


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    vocabulary: Sequence[str] | None
    vocabulary_hash: str
    max_tags: int
    add: bool
    force: bool
    thorough: bool
    encoding: str | None
    dry_run: bool
    offline: bool
    on_progress: OnProgress
    deadline: float
    """By `time.monotonic`."""


@dataclass(frozen=True)
class _Pending:
    """A note that waits for its tags."""

    file: NoteFile
    entry: Entry


class TaggingRun:
    def __init__(self, options: RunOptions, engine: Engine | Runner, index: Index, roots: Sequence[str]) -> None:
        self._options = options
        self._engine = engine
        self._index = index
        self._roots = roots
        self._ledger = Ledger(index, dry_run=options.dry_run)
        self._notes = NoteCache(options.encoding)
        self._spellings: dict[str, str] = {}

    def results(self, changed: Iterable[NotePath | InputError]) -> Iterator[NoteResult]:
        # Every changed note is read before any is tagged, since the tags in them are the vocabulary.
        queue = self._scan(changed)
        with ExitStack() as stack:
            job, learner = Tags(), None
            if any(isinstance(item, NotePath) for item in queue) and not self._is_out_of_time():
                job, learner = self._prepare(stack)
            for start in range(0, len(queue), _NOTES_PER_BATCH):
                results = self._tag_batch(queue[start : start + _NOTES_PER_BATCH], job, learner)
                for done, result in enumerate(results, start + 1):
                    yield result
                    self._options.on_progress(Progress("Tagging", done, len(queue), "inputs"))
        if self._is_out_of_time():
            log.debug("the time is up; the next run goes on from here")

    def _is_out_of_time(self) -> bool:
        return time.monotonic() > self._options.deadline

    def _scan(self, changed: Iterable[NotePath | InputError]) -> list[NotePath | NoteResult]:
        """Bring the index up to date. Returns, in order, the notes that need tags and the results known already."""
        queue: list[NotePath | NoteResult] = []
        for found in changed:
            if self._is_out_of_time():
                break
            if isinstance(found, InputError):
                queue.append(NoteResult(self._roots[0], error=found))
            elif item := self._scan_note(found):
                queue.append(item)
        self._index.drop_unused_vectors()
        self._index.commit()
        return queue

    def _scan_note(self, found: NotePath) -> NotePath | NoteResult | None:
        path, key = found
        try:
            file = self._notes.read(path, key)
        except InputError as error:
            return self._refuse(path, self._index.entry(key) or Entry(key), error)
        entry = self._ledger.look_up(key, file)
        # A renamed note has no row under its new key yet, and is known by having been judged.
        is_new = self._index.entry(key) is None and not entry.judged_hash
        if entry.judged_hash == REFUSED:
            entry.judged_hash = ""
        self._index.put(entry)
        needs_tags = self._needs_tags(entry)
        if needs_tags or entry.tags:  # A note with tags may be needed as an example.
            self._notes.keep(key, file)
        if needs_tags:
            return found
        return NoteResult(path, tuple(entry.tags)) if is_new else None

    def _needs_tags(self, entry: Entry) -> bool:
        options = self._options
        if options.force:
            users_tags = set(entry.tags) - self._ledger.added_tags(entry.key)
            return options.add or not users_tags
        if entry.judged_hash == entry.content_hash and entry.vocabulary_hash == options.vocabulary_hash:
            return False
        return options.add or not entry.tags

    def _prepare(self, stack: ExitStack) -> tuple[Tags, "Learner | None"]:
        options = self._options
        folder = FolderTags.collect(self._roots, self._index, self._ledger)
        self._spellings = folder.spellings
        job = Tags(options.vocabulary or folder.vocabulary or None, max_tags=options.max_tags)
        if options.thorough or len(folder.examples) < _MIN_EXAMPLES or not job.vocabulary:
            return job, None
        # These load llama.cpp, which a run with nothing to tag should not wait for.
        from llmkit.core.learning.embeddings import Embeddings
        from llmkit.core.notes.learner import Learner, example_vectors

        try:
            embeddings = Embeddings(self._index, offline=options.offline, on_progress=options.on_progress)
        except ModelError as error:
            log.warning("the language model reads every note, which is slower, since %s", error)
            return job, None
        stack.callback(embeddings.close)
        vectors = example_vectors(folder.examples, embeddings, self._notes, self._is_out_of_time, options.on_progress)
        return job, Learner(embeddings, job.vocabulary, vectors)

    def _tag_batch(
        self, items: Sequence[NotePath | NoteResult], job: Tags, learner: "Learner | None"
    ) -> Iterator[NoteResult]:
        """In order. The notes that need the language model go through it together."""
        slots: list[_Pending | NoteResult] = []
        questions: list[Document] = []
        for item in items:
            if isinstance(item, NoteResult):
                slots.append(item)
            elif not self._is_out_of_time() and (note := self._pending(item)):
                answer = self._answer_or_question(note, learner)
                if isinstance(answer, Tagged):
                    slots.append(self._apply(note, answer))
                else:
                    slots.append(note)
                    questions.append(answer)
        with closing(job.run_many(self._engine, questions, stop=self._is_out_of_time)) as replies:
            for slot in slots:
                if isinstance(slot, NoteResult):
                    yield slot
                    continue
                reply = next(replies, None)  # The replies end early when the time is up.
                if isinstance(reply, LlmkitError):
                    yield self._refuse(slot.file.path, slot.entry, reply)
                elif reply is not None:
                    yield self._apply(slot, reply)

    def _pending(self, found: NotePath) -> _Pending | None:
        """None if the note has changed since the scan, which leaves it to the next run."""
        try:
            file = self._notes.read(found.path, found.key)
        except InputError:
            return None
        entry = self._index.entry(found.key)
        if entry is None or entry.signature != file.signature or entry.content_hash != digest(file.note.content):
            return None
        return _Pending(file, entry)

    def _answer_or_question(self, note: _Pending, learner: "Learner | None") -> Tagged | Document:
        """The tags if they can be chosen without the language model, and otherwise what to give that model."""
        text = note.file.note.content
        if not text:
            return Tagged()
        if learner and (choice := learner.choose(text, note.entry.content_hash, self._options.max_tags)):
            return choice
        return NoteContent(text)

    def _apply(self, note: _Pending, chosen: Tagged) -> NoteResult:
        file, entry = note.file, note.entry
        tags = chosen.tags if self._options.vocabulary else self._respell(chosen.tags)
        # Tags of earlier runs count too, so that one that the user has deleted does not come back.
        seen = {tag_names.identity(tag) for tag in [*entry.tags, *self._ledger.added_tags(entry.key)]}
        new_tags = [tag for tag in tags if tag_names.identity(tag) not in seen]
        try:
            diff = self._ledger.add(file, entry, new_tags) if new_tags else ""
        except InputError as error:
            return self._refuse(file.path, entry, error)
        if diff is None:
            self._index.commit()
            log.debug("%s was edited meanwhile, and is left for the next run", file.path)
            return NoteResult(file.path, tags, chosen.intent)
        entry.judged_hash = entry.content_hash
        entry.vocabulary_hash = self._options.vocabulary_hash
        self._index.put(entry)
        self._index.commit()
        changed = bool(new_tags) and not self._options.dry_run
        return NoteResult(file.path, tags, chosen.intent, changes=tuple(new_tags), changed=changed, diff=diff)

    def _respell(self, tags: Sequence[str]) -> tuple[str, ...]:
        """In the folder's spelling. The first use of a new tag fixes its spelling for the rest of the run."""
        return tuple(self._spellings.setdefault(tag_names.identity(tag), tag) for tag in tags)

    def _refuse(self, path: str, entry: Entry, error: LlmkitError) -> NoteResult:
        """A fault of the note's own is reported once, and again only when the note changes."""
        if isinstance(error, InputError) and (signature := current_signature(path)):
            entry.signature = signature
            entry.judged_hash = REFUSED
            self._index.put(entry)
            self._index.commit()
        return NoteResult(path, error=error)
