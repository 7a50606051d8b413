"""Bringing an index up to date with its files. Work is saved in parts, so a run that is killed loses little."""

import hashlib
import os
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from llmkit.core.engine.engine import Engine
from llmkit.core.errors import InputError
from llmkit.core.inputs.folders import is_document, walk
from llmkit.core.language import lexicon
from llmkit.core.notes.apps import Vaults
from llmkit.core.notices import Progress, first_names, log
from llmkit.core.search.index import File, Index

_SECONDS_BETWEEN_COMMITS = 5
_EXCERPTS_AT_ONCE = 128
# The multilingual model is slower and a little worse at English, so a few foreign texts do not call for it.
_SAMPLED_EXCERPTS, _FOREIGN_SHARE = 200, 0.15


def spelt(root: str, path: bytes) -> str:
    """A file of the index as the user would name it. Where the root is itself a file, its path is empty."""
    return os.path.join(root, os.fsdecode(path)) if path else root


def file_digest(path: str) -> bytes:
    """Empty if the file cannot be read."""
    try:
        with Path(path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()
    except OSError:
        return b""


def refresh_text(engine: Engine, index: Index, root: str, exclude: Sequence[str]) -> list[str]:
    """Read what has changed. Returns why each file or folder that cannot be searched cannot be."""
    known, faults, changed = index.files(), [], {}
    for found in _signatures(root, exclude):
        if isinstance(found, InputError):
            faults.append(str(found))
            continue
        path, signature = found
        if (old := known.pop(path, None)) is None or old.signature != signature:
            changed[path] = signature, old
        elif old.fault:
            faults.append(old.fault)
    if not (changed or known):
        return faults
    index.set_fact("is_foreign", None)
    for path in known:
        index.remove_file(path)
    vaults, skipped, committed = Vaults(), [], time.monotonic()
    for done, (path, (signature, old)) in enumerate(changed.items(), 1):
        name = spelt(root, path)
        absolute = os.path.realpath(name)
        if path and not (vaults.holding(absolute).is_note(absolute) and is_document(name, tables=True)):
            index.remove_file(path)
            index.put_file(path, File(signature))
            skipped += [] if old else [os.fsdecode(path)]
        elif fault := _read(index, path, name, signature, old):
            faults.append(fault)
        engine.on_progress(Progress("Reading", done, len(changed), "inputs"))
        if time.monotonic() - committed > _SECONDS_BETWEEN_COMMITS:
            index.commit()
            committed = time.monotonic()
    index.remove_unused_vectors()
    index.commit()
    if skipped:
        log.warning("skipped in %s, as not of a kind that is searched: %s", root, first_names(skipped))
    return faults


def refresh_vectors(engine: Engine, index: Index) -> bool | None:
    """Embed what lacks a vector. Returns whether the model is the multilingual one, or None if there is no model."""
    if (is_foreign := index.fact("is_foreign")) is None:
        sample = index.sample(_SAMPLED_EXCERPTS)
        is_foreign = sum(map(lexicon.is_foreign, sample)) > _FOREIGN_SHARE * len(sample)
        index.set_fact("is_foreign", is_foreign)
        index.commit()
    multilingual = bool(is_foreign and engine.optional_embedding_model(multilingual=True))
    if not (model := engine.optional_embedding_model(multilingual=multilingual)):
        return None
    if index.fact("model") != model.fingerprint:
        index.forget_vectors()
        index.set_fact("model", model.fingerprint)
        index.commit()
    missing = index.without_vectors()
    for start in range(0, len(missing), _EXCERPTS_AT_ONCE):
        engine.on_progress(Progress("Indexing", start, len(missing), "inputs"))
        excerpts = [index.entry(number).excerpt for number in missing[start : start + _EXCERPTS_AT_ONCE]]
        vectors = engine.embed([each.titled for each in excerpts], multilingual=multilingual)
        index.put_vectors({each.digest: vector for each, vector in zip(excerpts, vectors, strict=True)})
        index.commit()
    if missing:
        engine.on_progress(Progress("Indexing", len(missing), len(missing), "inputs"))
    return multilingual


def _signatures(root: str, exclude: Sequence[str]) -> Iterator[tuple[bytes, str] | InputError]:
    prefix_length = len(os.path.join(root, ""))
    for found in walk(root, ("",), exclude) if os.path.isdir(root) else [root]:
        if isinstance(found, InputError):
            yield found
            continue
        try:
            status = os.stat(found)
        except OSError:  # It was deleted a moment ago.
            continue
        signature = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
        yield os.fsencode(os.fspath(found)[prefix_length:]), signature


def _read(index: Index, path: bytes, name: str, signature: str, old: File | None) -> str | None:
    """Returns why the file, or a message in it, could not be read."""
    # The readers are imported here, since most searches read no file.
    from llmkit.core.inputs.document import Document
    from llmkit.core.inputs.reader import read_documents
    from llmkit.core.search.splitter import excerpts

    file = File(signature, file_digest(name))
    if old and file.digest and old.digest == file.digest and not old.fault:
        index.put_file(path, file)
        return None
    index.remove_file(path)
    index.put_file(path, file)
    for record in read_documents(name):
        try:
            if not isinstance(record.text, Document):
                raise InputError(str(record.text))
            index.add_excerpts(path, str(record.id).removeprefix(name), excerpts(record.text))
        except InputError as error:
            fault = str(error) if name in str(error) else f"{name}: {error}"
            file = file._replace(fault=fault.encode(errors="replace").decode())
    index.put_file(path, file)
    return file.fault
