"""Computed prefixes kept on disk. They are only a cache: one that is stale, damaged or unwritable is computed again."""

import hashlib
import mmap
import os
import struct
import time
import zlib
from array import array
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from llmkit.core.files import state_dir

FORMAT = 1
# A signature, the format, the number of tokens, how many of them the state covers, and the CRC-32 of the rest.
_HEADER = struct.Struct("<8sIIII")
_SIGNATURE = b"llmkitKV"
_ABANDONED_SECONDS = 3600


def states_folder() -> Path:
    return state_dir("cache") / "states"


def forget_states(owner: str) -> None:
    for path in states_folder().glob(f"{owner}.*"):
        path.unlink(missing_ok=True)


class SavedStates:
    def __init__(self, identity: str, limit_bytes: int) -> None:
        """`identity` is all that affects a state besides its tokens: llama.cpp would load another model's."""
        self._identity = identity.encode(errors="surrogateescape")
        self._limit_bytes = limit_bytes
        self._folder = states_folder()

    def path(self, key: bytes, owner: str = "prefix") -> Path:
        return self._folder / f"{owner}.{hashlib.sha256(self._identity + key).hexdigest()[:32]}"

    def prefix_path(self, tokens: Sequence[int]) -> Path:
        return self.path(array("i", tokens).tobytes())

    def read(self, path: Path, restore: Callable[[list[int], memoryview], bool]) -> list[int] | None:
        """Give `restore` an entry's state and the tokens that it covers. If that succeeds, return all of its tokens.

        The checksum is tested first, since a state that is too short aborts llama.cpp.
        """
        try:
            with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
                signature, version, count, computed, checksum = _HEADER.unpack_from(mapped)
                with memoryview(mapped)[_HEADER.size :] as body, body[4 * count :] as state:
                    if (signature, version) != (_SIGNATURE, FORMAT):
                        return None
                    if checksum != zlib.crc32(body, _checksum_seed(count, computed)):
                        return None
                    with suppress(OSError):
                        os.utime(path)
                    tokens = list(struct.unpack_from(f"<{count}i", body))
                    return tokens if restore(tokens[:computed], state) else None
        except (OSError, ValueError, struct.error):
            return None

    def write(self, path: Path, tokens: Sequence[int], computed: int, state: memoryview) -> None:
        if len(state) > self._limit_bytes:
            return
        ids = struct.pack(f"<{len(tokens)}i", *tokens)
        checksum = zlib.crc32(state, zlib.crc32(ids, _checksum_seed(len(tokens), computed)))
        header = _HEADER.pack(_SIGNATURE, FORMAT, len(tokens), computed, checksum)
        partial = path.with_name(f"{path.name}.{os.urandom(4).hex()}.tmp")
        with suppress(OSError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._make_room(len(header) + len(ids) + len(state))
            try:
                with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                    file.writelines([header, ids, state])
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)

    def _make_room(self, size_bytes: int) -> None:
        """The entries used longest ago go first."""
        entries = sorted(((path.stat(), path) for path in self._folder.iterdir()), key=lambda e: -e[0].st_mtime_ns)
        for status, path in entries:
            size_bytes += status.st_size
            is_abandoned = path.suffix == ".tmp" and time.time() - status.st_mtime > _ABANDONED_SECONDS
            if size_bytes > self._limit_bytes or is_abandoned:
                path.unlink(missing_ok=True)


def _checksum_seed(count: int, computed: int) -> int:
    """Starting from this makes the checksum cover the header's two numbers as well."""
    return (count << 7) ^ computed
