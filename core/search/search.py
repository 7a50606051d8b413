"""Searching folders. Each search first checks the files, so there is no step that builds an index."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import numpy as np

from llmkit.core.engine.engine import Engine
from llmkit.core.errors import InputError, LlmkitError, ModelError, UsageError
from llmkit.core.inputs.decoding import MAX_INPUT_BYTES
from llmkit.core.notices import log
from llmkit.core.request import Vector
from llmkit.core.search.excerpt import Excerpt
from llmkit.core.search.index import DamagedIndexError, Entry, File, Index, opened
from llmkit.core.search.ranker import Ranking, ranking
from llmkit.core.search.refresh import file_digest, refresh_text, refresh_vectors, spelt
from llmkit.core.search.terms import stems, terms, words

Folders: TypeAlias = str | PathLike[str] | Iterable[str | PathLike[str]]
_Rank: TypeAlias = Callable[[Index, bool | None], Ranking]
"""It is told whether the index's vectors are the multilingual model's, or None if there are none."""
_ATTEMPTS = 3
_MOST_TERMS = 200
_MOST_NAMED_FAULTS = 5


@dataclass(frozen=True)
class Hit:
    id: str
    """The file's path, with `#1` and so on for a message of a mailbox."""
    at: int
    """The first line of the paragraph that matches best."""
    page: int | None
    text: str
    score: float
    title: str
    """The file's name or the mail's subject, and the heading that the text stands under."""
    lines: tuple[int, ...]
    """The first line of each paragraph of the text. A blank line parts them."""


class Search:
    def __init__(self, folders: Folders, *, exclude: Sequence[str] = ()) -> None:
        """A file may stand for a folder. `exclude` has patterns as in `.gitignore`."""
        self.folders = [os.fspath(each) for each in ([folders] if isinstance(folders, str | PathLike) else folders)]
        self.exclude = list(exclude)
        self._said: set[str] = set()
        if not self.folders:
            raise UsageError("there is nowhere to search; name a folder")
        for folder in self.folders:
            if not (os.path.isdir(folder) or os.path.isfile(folder)):
                cure = "check the path, and put a query of several words in quotes"
                raise InputError(f"{folder} is not a folder or a file; {cure}")

    def find(self, engine: Engine, query: str, *, top: int = 10) -> list[Hit]:
        """The passages that match best, best first. Only the engine's embedding model is used."""
        if not query.strip():
            raise InputError("the query is empty; give some words")
        query = query.encode(errors="replace").decode()
        wanted = terms(query)[:_MOST_TERMS]

        def rank(index: Index, multilingual: bool | None) -> Ranking:
            vector = None if multilingual is None else engine.embed([query], multilingual=multilingual)[0]
            return ranking(index, wanted, vector)

        return self._best(engine, rank, top, by_file=False)

    def like(self, engine: Engine, path: str | PathLike[str], *, top: int = 10) -> list[Hit]:
        """The files that are nearest to this one in meaning, each with its nearest passage."""
        from llmkit.core.inputs.reader import read_document
        from llmkit.core.search.splitter import excerpts

        document = read_document(path)
        if not (own := list(excerpts(document))):
            raise InputError(f"{document.name} holds no text; name another file")

        def rank(index: Index, multilingual: bool | None) -> Ranking:
            if multilingual is None:
                raise ModelError("files are compared by an embedding model, and there is none; pull minilm")
            return ranking(index, (), _mean_vector(engine, index, own, multilingual))

        return self._best(engine, rank, top, by_file=True, without=os.path.realpath(path))

    def _best(self, engine: Engine, rank: _Rank, top: int, *, by_file: bool, without: str = "") -> list[Hit]:
        if top < 1:
            raise UsageError(f"the number of hits is {top}; give 1 or more")
        best: dict[object, Hit] = {}
        found = [each for root in self.folders for each in self._in_folder(engine, root, rank, top, by_file, without)]
        for place, hit in sorted(found, key=lambda each: -each[1].score):
            best.setdefault(place, hit)  # One folder may lie within another.
        return list(best.values())[:top]

    def _in_folder(
        self, engine: Engine, root: str, rank: _Rank, top: int, by_file: bool, without: str
    ) -> list[tuple[object, Hit]]:
        reason = "its files keep changing"
        for _ in range(_ATTEMPTS):
            try:
                with opened(root) as index:
                    self._report(refresh_text(engine, index, root, self.exclude))
                    if not index.sample(1):
                        self._say(f"{root} holds no text that can be searched")
                        return []
                    ranked = rank(index, refresh_vectors(engine, index))
                    entries = _distinct(index, root, ranked, top, by_file, without)
                    if _are_current(index, root, [entry for entry, _ in entries.values()]):
                        return [(place, hit) for place, (_, hit) in entries.items()]
            except DamagedIndexError as error:
                reason = str(error)
                log.warning("the index of %s was damaged (%s), and is built again", root, error)
        raise LlmkitError(f"cannot search {root}: {reason}; try again")

    def _report(self, faults: Sequence[str]) -> None:
        for fault in faults[:_MOST_NAMED_FAULTS]:
            self._say(f"not searched: {fault}")
        if len(faults) > _MOST_NAMED_FAULTS:
            self._say(f"{len(faults) - _MOST_NAMED_FAULTS} more files cannot be read; --exclude leaves files out")

    def _say(self, notice: str) -> None:
        if notice not in self._said:
            self._said.add(notice)
            log.warning("%s", notice)


def _distinct(
    index: Index, root: str, ranked: Ranking, top: int, by_file: bool, without: str
) -> dict[object, tuple[Entry, Hit]]:
    """The best excerpt of each paragraph, or with `by_file` of each file."""
    chosen: dict[object, tuple[Entry, Hit]] = {}
    for position in np.argsort(-ranked.scores, kind="stable"):
        if len(chosen) == top or (not ranked.scores[position] and not by_file):
            break
        entry = index.entry(int(ranked.numbers[position]))
        name, excerpt = spelt(root, entry.path), entry.excerpt
        if (real := os.path.realpath(name)) == without:
            continue
        at, score = _best_line(excerpt, ranked.rarities), round(float(ranked.scores[position]), 4)
        hit = Hit(name + entry.message, at, excerpt.page, excerpt.text, score, excerpt.title, tuple(excerpt.lines))
        chosen.setdefault((real, entry.message, None if by_file else at), (entry, hit))
    return chosen


def _best_line(excerpt: Excerpt, rarities: Mapping[str, float]) -> int:
    """That of the paragraph with most of the query's rare terms, and among equals the longest."""

    def match(paragraph: tuple[int, str]) -> tuple[float, int]:
        own = stems(words(paragraph[1]))
        return sum(rarity for term, rarity in rarities.items() if stems(term.split()) <= own), len(paragraph[1])

    return max(excerpt.paragraphs, key=match)[0]


def _are_current(index: Index, root: str, entries: Sequence[Entry]) -> bool:
    """Whether their files still have the bytes that were indexed. Those that have not are marked to be read again.

    A file's size and times miss an edit within one tick of the clock, and on Windows one that restores the time.
    """
    are_current = True
    for path, digest in {entry.path: entry.digest for entry in entries}.items():
        name = spelt(root, path)
        is_large_mailbox = os.path.exists(name) and Path(name).stat().st_size > MAX_INPUT_BYTES
        if not is_large_mailbox and file_digest(name) != digest:
            index.put_file(path, File(signature=""))
            are_current = False
    index.commit()
    return are_current


def _mean_vector(engine: Engine, index: Index, excerpts: Sequence[Excerpt], multilingual: bool) -> Vector:
    known = [index.vector(each) for each in excerpts]
    missing = [each.titled for each, vector in zip(excerpts, known, strict=True) if vector is None]
    vectors = [vector for vector in known if vector is not None] + engine.embed(missing, multilingual=multilingual)
    total: Vector = np.sum(vectors, axis=0)
    return total / float(np.linalg.norm(total))
