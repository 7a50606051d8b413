"""Finding the notes that have changed since the index last saw them. Most runs end here, so it imports little."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from llmkit.core.errors import InputError, LlmkitError
from llmkit.core.inputs.folders import is_office_file, walk
from llmkit.core.inputs.markdown import MARKDOWN_SUFFIXES
from llmkit.core.notes.apps import Vaults
from llmkit.core.notes.index import current_signature

SEPARATOR = os.sep.encode()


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
    probabilities: Mapping[str, float] = field(default_factory=dict, hash=False)
    """For each chosen tag, the chance that it is right. A tag that the language model made up has none."""


class NotePath(NamedTuple):
    path: str
    """As the user spelled it."""
    key: bytes
    """As the index spells it."""


def root_key(root: str) -> bytes:
    """How the index spells this file, or the start of every path in this folder."""
    real = os.path.realpath(root)
    return os.fsencode(os.path.join(real, "") if os.path.isdir(real) else real)


def changed_notes(root: str, exclude: Sequence[str], known: dict[bytes, str]) -> Iterator[NotePath | InputError]:
    """The notes at or below `root`, except those that still have the signature that `known` gives for their key.

    What a vault's settings leave out is not remembered, since the settings can change while the file does not.
    """
    vaults = Vaults()
    for found in _changed_files(root, exclude, known):
        if isinstance(found, InputError) or vaults.may_tag(os.fsdecode(found.key)):
            yield found


def _changed_files(root: str, exclude: Sequence[str], known: dict[bytes, str]) -> Iterator[NotePath | InputError]:
    key = root_key(root)
    if key.endswith(SEPARATOR):
        prefix_length = len(os.path.join(root, ""))
        for found in walk(root, MARKDOWN_SUFFIXES, exclude):
            if isinstance(found, InputError):
                yield found
                continue
            note_key = key + os.fsencode(found.path[prefix_length:])
            if known.get(note_key) != current_signature(found.path):
                yield NotePath(found.path, note_key)
    elif is_office_file(root):
        return  # It has been named as skipped.
    elif os.path.lexists(root) and not root.lower().endswith(MARKDOWN_SUFFIXES):
        yield InputError(f"{root} is not Markdown, so it has no front matter for tags; leave out --write")
    elif known.get(key) != current_signature(root):
        yield NotePath(root, key)
