"""A note on disk, replaced only whole, and only if nobody else has changed it since it was read."""

import hashlib
import os
import shutil
import stat
from dataclasses import dataclass
from pathlib import Path

from llmkit.core.errors import InputError
from llmkit.core.files import sync, writing
from llmkit.core.inputs.decoding import detect_encoding, read_bytes
from llmkit.core.inputs.front_matter.note import Note
from llmkit.core.notes.index import signature

_PAGE_BYTES = 4096


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:32]


@dataclass(frozen=True)
class NoteFile:
    path: str
    signature: str
    data: bytes
    encoding: str
    note: Note

    @classmethod
    def read(cls, path: str) -> "NoteFile":
        try:
            before = signature(Path(path).stat())  # Taken first, so that an edit during the read shows next time.
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}; check the path and its permissions") from error
        data = read_bytes(path)
        encoding = detect_encoding(data, path)
        if (text := data.decode(encoding)).encode(encoding) != data:
            raise InputError(f"{path} is in an encoding that cannot be written back exactly; save it as UTF-8")
        return cls(path, before, data, encoding, Note(text, path))

    @property
    def content(self) -> str:
        """What the note is about. Its tags are no part of this, so writing them does not make it a new note."""
        title = self.note.title
        return (f"# {title}\n\n" if title else "") + self.note.body.strip()

    def encoded(self, text: str) -> bytes:
        try:
            return text.encode(self.encoding)
        except UnicodeEncodeError as error:
            raise InputError(
                f"{self.path} is in {self.encoding}, which cannot hold the tag; save it as UTF-8"
            ) from error

    def replace(self, text: str) -> bool:
        """False, with nothing written, if the note has been edited or removed meanwhile."""
        target, data = Path(self.path).resolve(), self.encoded(text)
        if not self._is_unchanged(target):
            return False
        status = target.stat()
        if not status.st_mode & stat.S_IWUSR or not os.access(target, os.W_OK):
            raise InputError(f"{self.path} is read-only; make it writable, or name it with --exclude")
        # One name for each note, so that the next try removes what a killed one left.
        partial = target.with_name(f".llmkit-{digest(target.name)[:16]}.tmp")
        with writing(target):
            try:
                if status.st_nlink > 1 or not _prepare(partial, target, status, data):
                    return self._overwrite(target, data)
                if not self._is_unchanged(target):
                    return False
                partial.replace(target)
            finally:
                partial.unlink(missing_ok=True)
            sync(target.parent)
        return True

    def _is_unchanged(self, target: Path) -> bool:
        try:
            return target.read_bytes() == self.data
        except FileNotFoundError:
            return False

    def _overwrite(self, target: Path, data: bytes) -> bool:
        """A new file would lose the other links or the owner. A write within one page is whole or not at all."""
        if len(data) > _PAGE_BYTES:
            raise InputError(
                f"{self.path} has hard links or another owner, and is too long to change safely; tag it by hand"
            )
        with target.open("r+b", buffering=0) as file:
            # Where it shrinks, the surplus becomes line ends first, which harms no note if the cut never comes.
            padded = data + self.encoded("\n") * ((len(self.data) - len(data)) // len(self.encoded("\n")))
            if file.write(padded) != len(padded):
                file.seek(0)
                file.write(self.data)
                file.truncate(len(self.data))
                raise OSError(0, "only part of it could be written")
            file.truncate(len(data))
            os.fsync(file.fileno())
        return True


def _prepare(partial: Path, target: Path, status: os.stat_result, data: bytes) -> bool:
    """Write the new note beside the old. False if it cannot be given the same owner."""
    partial.unlink(missing_ok=True)
    with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        own = os.fstat(file.fileno())
        if (own.st_uid, own.st_gid) != (status.st_uid, status.st_gid):
            try:
                os.fchown(file.fileno(), status.st_uid, status.st_gid)
            except PermissionError:
                return False
        shutil.copystat(target, partial)  # The mode, and extended attributes such as access lists.
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    return True
