"""The notes that a run has read and will need again, kept up to a limit on memory."""

import os
from dataclasses import replace

from llmkit.core.notes.apps import Vaults
from llmkit.core.notes.index import current_signature
from llmkit.core.notes.note_file import NoteFile

MAX_CACHE_BYTES = 64 * 2**20


class NoteCache:
    """Nothing is evicted: the notes are needed again in the order in which they came, so eviction gains nothing."""

    def __init__(self, encoding: str | None) -> None:
        self._vaults = Vaults()
        self._encoding = encoding
        self._files: dict[bytes, NoteFile] = {}
        self._used_bytes = 0
        self._encodings: dict[tuple[bytes, str], str] = {}

    def keep(self, key: bytes, file: NoteFile) -> None:
        size_bytes = _estimated_bytes(file)
        if self._used_bytes + size_bytes <= MAX_CACHE_BYTES:
            self._files[key] = file
            self._used_bytes += size_bytes

    def read(self, path: str, key: bytes) -> NoteFile:
        """The note as it is on disk now."""
        signature = current_signature(path)
        kept = self._files.get(key)
        if kept and kept.signature == signature:
            return replace(kept, path=path)
        encoding = self._encodings.get((key, signature), self._encoding)
        file = NoteFile.read(path, encoding=encoding, app=self._vaults.holding(os.fsdecode(key)).app)
        if file.encoding != "utf-8":  # Detecting another encoding again would be slow, and would repeat its notice.
            self._encodings[key, file.signature] = file.encoding
        return file


def _estimated_bytes(file: NoteFile) -> int:
    # The bytes, their text at up to four bytes a character, the YAML parser's nodes, and the objects around them.
    return len(file.data) + 4 * len(file.note.text) + 100 * len(file.note.head) + 1024
