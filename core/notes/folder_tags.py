"""The tags that a folder already uses, as the index has them."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from llmkit.core.language import tag_names
from llmkit.core.notes.index import Entry, Index
from llmkit.core.notes.ledger import Ledger
from llmkit.core.notes.survey import SEPARATOR, root_key


@dataclass(frozen=True)
class Example:
    entry: Entry
    tags: list[str]
    """Only those that the user gave the note, so that a wrong tag of llmkit's does not spread."""


@dataclass(frozen=True)
class FolderTags:
    examples: list[Example]
    vocabulary: list[str]
    """The tags of the examples."""
    spellings: dict[str, str]
    """The commonest spelling of every tag in use, by `tag_names.identity`."""

    @classmethod
    def collect(cls, roots: Sequence[str], index: Index, ledger: Ledger) -> "FolderTags":
        examples: list[Example] = []
        all_tags: list[str] = []
        for folder in sorted({_folder_key(root) for root in roots}):
            for entry in index.tagged(folder):
                if not os.path.lexists(entry.key):
                    continue
                all_tags += entry.tags
                added = ledger.added_tags(entry.key)
                if users_tags := [tag for tag in entry.tags if tag not in added]:
                    examples.append(Example(entry, users_tags))
        vocabulary = tag_names.commonest_spellings(tag for example in examples for tag in example.tags)
        return cls(examples, sorted(vocabulary.values()), tag_names.commonest_spellings(all_tags))


def _folder_key(root: str) -> bytes:
    """A single note takes its tags from the folder that it is in."""
    return root_key(root).rpartition(SEPARATOR)[0] + SEPARATOR
