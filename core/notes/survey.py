"""Finding the notes that have changed since the index last saw them. Most runs end here, so it imports little."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from llmkit.core.errors import InputError, LlmkitError
from llmkit.core.inputs.folders import MARKDOWN_SUFFIXES, walk
from llmkit.core.notes.index import Index, signature


@dataclass(frozen=True)
class NoteResult:
    """What became of one note."""

    path: str
    tags: tuple[str, ...] = ()
    """The tags chosen for it, best first; for a note that was left alone, those that it has."""
    intent: str | None = None
    changes: tuple[str, ...] = ()
    """The tags that were added, or by an undo taken out. In a dry run, those that would be."""
    changed: bool = False
    diff: str = ""
    error: LlmkitError | None = None


def root_key(root: str) -> bytes:
    """How the index spells this file, or the start of every path in this folder."""
    real = os.path.realpath(root)
    return os.fsencode(os.path.join(real, "") if os.path.isdir(real) else real)


def unsettled(
    root: str, exclude: Sequence[str], index: Index, *, add: bool, force: bool, terms: str
) -> Iterator[tuple[str, bytes] | InputError]:
    """The path and the key of each note that may need tags."""
    key = root_key(root)
    settled = {} if force else index.settled(key, add=add, terms=terms)
    if key.endswith(os.sep.encode()):
        skipped = len(os.path.join(root, ""))
        for found in walk(root, MARKDOWN_SUFFIXES, exclude):
            if isinstance(found, InputError):
                yield found
            elif settled.get(own := key + os.fsencode(found.path[skipped:])) != _signature(found):
                yield found.path, own
    elif os.path.lexists(root) and not root.lower().endswith(MARKDOWN_SUFFIXES):
        yield InputError(f"{root} is not Markdown, so it has no front matter for tags; leave out --write")
    elif settled.get(key) != _signature(root):
        yield root, key


def _signature(note: str | os.DirEntry[str]) -> str:
    try:
        return signature(os.stat(note))
    except OSError:
        return ""
