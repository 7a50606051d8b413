"""Finding and reading the notes and transcripts in a folder."""

import os
from collections.abc import Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from llmkit.core.errors import InputError, UsageError
from llmkit.core.inputs.decoding import decode_text, read_bytes, read_text
from llmkit.core.inputs.document import Document

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdown", ".mdx")
SUFFIXES = (*MARKDOWN_SUFFIXES, ".txt", ".text", ".rst", ".org", ".srt", ".vtt", ".eml")
_Rules = Sequence[tuple[str, "GitIgnoreSpec"]]
"""Patterns, each with the path of the folder being listed as those patterns see it. The last match decides."""


def read_document(path: str | PathLike[str]) -> Document:
    data = read_bytes(path)
    if Path(path).suffix.lower() == ".eml":
        from llmkit.core.inputs.mail import read_mail

        return read_mail(data, str(path))
    return Document(decode_text(data, str(path)))


def find_documents(folder: str | PathLike[str], exclude: Sequence[str] = ()) -> Iterator[str | InputError]:
    """The paths below `folder` in sorted order, and an error for each folder that cannot be listed.

    Hidden names are skipped, and so is what a `.gitignore` or an `exclude` pattern names.
    """
    return (found if isinstance(found, InputError) else found.path for found in walk(folder, SUFFIXES, exclude))


def walk(
    folder: str | PathLike[str], suffixes: tuple[str, ...], exclude: Sequence[str]
) -> Iterator[os.DirEntry[str] | InputError]:
    own = [("", _compile(exclude, "--exclude"))] if exclude else []
    return _walk(os.fspath(folder), suffixes, _inherited(Path(folder).absolute()), own)


def _walk(
    folder: str, suffixes: tuple[str, ...], rules: _Rules, own: _Rules
) -> Iterator[os.DirEntry[str] | InputError]:
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        yield InputError(f"cannot list {folder}: {error.strerror}; check its permissions")
        return
    if any(entry.name == ".gitignore" for entry in entries):
        rules = [*rules, ("", _gitignore(Path(folder)))]
    for entry in entries:
        name = entry.name
        if name.startswith("."):
            continue
        if entry.is_dir(follow_symlinks=False):
            if not _ignored(f"{name}/", rules, own):
                below = ([(f"{base}{name}/", spec) for base, spec in group] for group in (rules, own))
                yield from _walk(entry.path, suffixes, *below)
        elif (
            name.lower().endswith(suffixes) and entry.is_file() and not ((rules or own) and _ignored(name, rules, own))
        ):
            yield entry


def _ignored(name: str, rules: _Rules, own: _Rules) -> bool:
    for base, spec in reversed([*rules, *own]):
        if (verdict := spec.check_file(base + name).include) is not None:
            return verdict
    return False


def _inherited(folder: Path) -> _Rules:
    """The rules of the enclosing repository, unless they name the very folder that the user asked for."""
    top = next((parent for parent in (folder, *folder.parents) if (parent / ".git").exists()), folder)
    above = [parent for parent in reversed(folder.parents) if parent.is_relative_to(top)]
    rules = [(f"{folder.relative_to(p).as_posix()}/", _gitignore(p)) for p in above if (p / ".gitignore").is_file()]
    return [(base, spec) for base, spec in rules if not spec.match_file(base)]


def _gitignore(folder: Path) -> "GitIgnoreSpec":
    path = folder / ".gitignore"
    # Git skips a pattern that it cannot parse, such as one that ends in a backslash.
    return _compile((line for line in read_text(path).splitlines() if line.strip("! ") and line[-1] != "\\"), str(path))


def _compile(patterns: Iterable[str], source: str) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(patterns)
    except ValueError as error:
        raise UsageError(f"{source} has a bad pattern ({error}); correct it") from error
