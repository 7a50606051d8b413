"""Reading the notes that have changed, to bring the index up to date and to find those that need tags."""

from llmkit.core.errors import InputError, LlmkitError
from llmkit.core.notes.chooser import Pending
from llmkit.core.notes.index import REFUSED, Entry, Index, current_signature
from llmkit.core.notes.ledger import Ledger
from llmkit.core.notes.note_cache import NoteCache
from llmkit.core.notes.note_file import digest
from llmkit.core.notes.options import TaggingOptions
from llmkit.core.notes.survey import NotePath, NoteResult


class Scan:
    def __init__(self, options: TaggingOptions, index: Index, ledger: Ledger, notes: NoteCache) -> None:
        self._options, self._index, self._ledger, self._notes = options, index, ledger, notes

    def read(self, found: NotePath) -> NotePath | NoteResult | None:
        """The note again if it needs tags, or else its result if there is something to say."""
        path, key = found
        try:
            file = self._notes.read(path, key)
        except InputError as error:
            return self.refuse(path, self._index.entry(key) or Entry(key), error)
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

    def pending(self, found: NotePath) -> Pending | None:
        """None if the note has changed since it was read, which leaves it to the next run."""
        try:
            file = self._notes.read(found.path, found.key)
        except InputError:
            return None
        entry = self._index.entry(found.key)
        if entry is None or entry.signature != file.signature or entry.content_hash != digest(file.note.content):
            return None
        return Pending(file, entry)

    def refuse(self, path: str, entry: Entry, error: LlmkitError) -> NoteResult:
        """A fault of the note's own is reported once, and again only when the note changes."""
        if isinstance(error, InputError) and (signature := current_signature(path)):
            entry.signature = signature
            entry.judged_hash = REFUSED
            self._index.put(entry)
            self._index.commit()
        return NoteResult(path, error=error)

    def _needs_tags(self, entry: Entry) -> bool:
        options = self._options
        if options.force:
            return options.add or not self._ledger.users_tags(entry)
        if entry.judged_hash == entry.content_hash and entry.vocabulary_hash == options.terms:
            return False
        return options.add or not entry.tags
