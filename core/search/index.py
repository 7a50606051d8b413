"""One folder's excerpts, words and vectors, in one SQLite file. It is a cache, and any other format is built anew."""

import hashlib
import json
import math
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from llmkit.core.errors import WriteError
from llmkit.core.files import state_dir, writing
from llmkit.core.locks import lock
from llmkit.core.request import Vector
from llmkit.core.search.excerpt import Excerpt
from llmkit.core.search.terms import words

FORMAT = 1
# Equal excerpts share a vector, which is null until it has been computed. An edit therefore costs only what it changed.
_SCHEMA = f"""
PRAGMA page_size = 16384;
PRAGMA auto_vacuum = FULL;
BEGIN;
CREATE TABLE facts (name TEXT PRIMARY KEY, value);
CREATE TABLE files (id INTEGER PRIMARY KEY, path BLOB UNIQUE, signature TEXT, digest BLOB, fault TEXT);
CREATE TABLE vectors (id INTEGER PRIMARY KEY, digest BLOB UNIQUE, vector BLOB);
CREATE INDEX vectors_missing ON vectors (id) WHERE vector IS NULL;
CREATE TABLE excerpts (
    id INTEGER PRIMARY KEY, file INTEGER, message TEXT, vector INTEGER, title TEXT, text TEXT, lines TEXT, page INTEGER
);
CREATE INDEX excerpts_by_file ON excerpts (file);
CREATE INDEX excerpts_by_vector ON excerpts (vector);
CREATE VIRTUAL TABLE words USING fts5 (text, tokenize = "porter ascii tokenchars '+#'");
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_STORED_TYPE = "<f2"
_ROWS_AT_ONCE = 4096
_LEAST_FTS_IDF = 1e-6


class DamagedIndexError(Exception):
    """The index has been deleted, so that the next use builds it again."""


class File(NamedTuple):
    signature: str
    digest: bytes = b""
    fault: str | None = None
    """Why some or all of it could not be read."""


class Entry(NamedTuple):
    path: bytes
    """Within the folder."""
    message: str
    """For a mailbox, `#1` and so on."""
    digest: bytes
    """Of the whole file."""
    excerpt: Excerpt


@contextmanager
def opened(root: str) -> Iterator["Index"]:
    """The index of a folder or a file, which no other search can use meanwhile. A block that fails changes nothing
    since the last `commit`."""
    key = os.fsencode(os.path.realpath(root))
    path = state_dir("cache") / "search" / f"{hashlib.sha256(key).hexdigest()[:32]}-{FORMAT}.sqlite"
    with lock(os.fsencode(path)):
        if not path.exists():
            with writing(path):
                path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                _remove_orphans(path.parent)
                path.touch(0o600)
        try:
            with closing(sqlite3.connect(path)) as database:
                yield Index(database, key)
        except sqlite3.Error as error:
            name = getattr(error, "sqlite_errorname", "")
            if name.startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_READONLY", "SQLITE_BUSY")):
                raise WriteError(f"cannot write {path}: {error}; check the free space and permissions there") from error
            _remove(path)
            raise DamagedIndexError(str(error)) from error


def _remove(path: Path) -> None:
    with writing(path):
        Path(f"{path}-journal").unlink(missing_ok=True)
        path.unlink(missing_ok=True)


def _remove_orphans(folder: Path) -> None:
    """The text of a folder that was deleted or renamed must not stay here for ever."""
    for path in folder.glob("*.sqlite"):
        with suppress(sqlite3.Error), closing(sqlite3.connect(path, timeout=0)) as database:
            roots = database.execute("SELECT value FROM facts WHERE name = 'root'").fetchall()
            database.close()
            if roots and not os.path.lexists(roots[0][0]):
                _remove(path)


@contextmanager
def _parsing() -> Iterator[None]:
    """A stored value that makes no sense is damage too."""
    try:
        yield
    except (ValueError, TypeError, LookupError) as error:
        raise sqlite3.DatabaseError(error) from error


class Index:
    def __init__(self, database: sqlite3.Connection, root: bytes) -> None:
        self._db = database
        self._has_deleted = False
        database.execute("PRAGMA secure_delete = ON")
        if database.execute("PRAGMA user_version").fetchone() != (FORMAT,):
            database.executescript(_SCHEMA)
            self.set_fact("root", root)
            self.commit()

    def commit(self) -> None:
        if self._has_deleted:
            # FTS5 only marks a deleted row's words, until it is told to merge its parts.
            self._db.execute("INSERT INTO words (words) VALUES ('optimize')")
            self._has_deleted = False
        self._db.commit()

    def fact(self, name: str) -> object:
        return next((value for (value,) in self._db.execute("SELECT value FROM facts WHERE name = ?", [name])), None)

    def set_fact(self, name: str, value: object) -> None:
        self._db.execute("REPLACE INTO facts VALUES (?, ?)", (name, value))

    def files(self) -> dict[bytes, File]:
        rows = self._db.execute("SELECT path, signature, digest, fault FROM files")
        return {row[0]: File(*row[1:]) for row in rows}

    def put_file(self, path: bytes, file: File) -> None:
        """Its excerpts stay as they are."""
        statement = """
            INSERT INTO files VALUES (NULL, ?, ?, ?, ?) ON CONFLICT (path)
            DO UPDATE SET signature = excluded.signature, digest = excluded.digest, fault = excluded.fault
        """
        self._db.execute(statement, (path, *file))

    def remove_file(self, path: bytes) -> None:
        own = "SELECT excerpts.id FROM excerpts JOIN files ON files.id = file WHERE path = ?"
        self._db.execute(f"DELETE FROM words WHERE rowid IN ({own})", [path])
        self._has_deleted |= bool(self._db.execute(f"DELETE FROM excerpts WHERE id IN ({own})", [path]).rowcount)
        self._db.execute("DELETE FROM files WHERE path = ?", [path])

    def add_excerpts(self, path: bytes, message: str, excerpts: Iterable[Excerpt]) -> None:
        statement = """
            INSERT INTO excerpts SELECT NULL, files.id, ?, vectors.id, ?, ?, ?, ? FROM files, vectors
            WHERE path = ? AND vectors.digest = ?
        """
        for each in excerpts:
            self._db.execute("INSERT OR IGNORE INTO vectors (digest) VALUES (?)", [each.digest])
            values = message, each.title, each.text, json.dumps(each.lines), each.page, path, each.digest
            row = self._db.execute(statement, values).lastrowid
            self._db.execute("INSERT INTO words (rowid, text) VALUES (?, ?)", (row, " ".join(words(each.titled))))

    def remove_unused_vectors(self) -> None:
        self._db.execute("DELETE FROM vectors WHERE id NOT IN (SELECT vector FROM excerpts)")

    def forget_vectors(self) -> None:
        self._db.execute("UPDATE vectors SET vector = NULL")

    def without_vectors(self) -> list[int]:
        """One excerpt for each vector that is missing."""
        query = """
            SELECT (SELECT excerpts.id FROM excerpts WHERE excerpts.vector = vectors.id)
            FROM vectors WHERE vector IS NULL
        """
        return [number for (number,) in self._db.execute(query) if number is not None]

    def put_vectors(self, vectors: Mapping[bytes, Vector]) -> None:
        """By the digests of their excerpts."""
        rows = [(vector.astype(_STORED_TYPE).tobytes(), digest) for digest, vector in vectors.items()]
        self._db.executemany("UPDATE vectors SET vector = ? WHERE digest = ?", rows)

    def vector(self, excerpt: Excerpt) -> "Vector | None":
        row = self._db.execute("SELECT vector FROM vectors WHERE digest = ?", [excerpt.digest]).fetchone()
        with _parsing():
            return np.frombuffer(row[0], _STORED_TYPE).astype(np.float32) if row and row[0] else None

    def numbers(self) -> Vector:
        """Those of all excerpts, in order."""
        return np.sort(np.fromiter((row[0] for row in self._db.execute("SELECT id FROM excerpts")), np.int64))

    def entry(self, number: int) -> Entry:
        query = """
            SELECT path, message, digest, title, text, lines, page FROM excerpts JOIN files ON files.id = file
            WHERE excerpts.id = ?
        """
        with _parsing():
            path, message, digest, title, text, lines, page = self._db.execute(query, [number]).fetchone()
            excerpt = Excerpt(title, text, json.loads(lines), page)
            if not (isinstance(path, bytes) and excerpt.paragraphs):
                raise TypeError("a path is not bytes")
        return Entry(path, message, digest, excerpt)

    def cosines(self, query: Vector, numbers: Vector) -> Vector:
        """For each of these excerpts. The vectors are read in parts, so that the memory stays small."""
        rows = self._db.execute("SELECT excerpts.id, v.vector FROM vectors v JOIN excerpts ON excerpts.vector = v.id")
        cosines = np.zeros(len(numbers), np.float32)
        while part := rows.fetchmany(_ROWS_AT_ONCE):
            with _parsing():
                own, stored = zip(*part, strict=True)
                vectors = np.frombuffer(b"".join(stored), _STORED_TYPE).reshape(len(part), len(query))
                cosines[np.searchsorted(numbers, own)] = vectors.astype(np.float32) @ query
        return cosines

    def occurrences(self, term: str, numbers: Vector) -> tuple[Vector, Vector]:
        """Which of `numbers` hold a term, by their places there, and BM25's weight for how often each does.

        FTS5's own weight for the term's rarity is taken out, since it is next to nothing in a small folder.
        """
        quoted = '"' + term.replace('"', '""') + '"'
        rows = self._db.execute("SELECT rowid, -bm25(words) FROM words WHERE words MATCH ?", [quoted]).fetchall()
        with _parsing():
            found = np.array(rows).reshape(-1, 2)
            places = np.searchsorted(numbers, found[:, 0].astype(np.int64))
            if (numbers[places] != found[:, 0]).any():
                raise LookupError("there are words of an excerpt that is gone")
            idf = math.log((len(numbers) - len(rows) + 0.5) / (len(rows) + 0.5))
        return places, found[:, 1] / (idf if idf > 0 else _LEAST_FTS_IDF)

    def sample(self, most: int) -> Sequence[str]:
        """Texts that are drawn by their digests, so that the sample hardly changes from one search to the next."""
        query = "SELECT text FROM vectors v JOIN excerpts ON excerpts.vector = v.id ORDER BY v.digest LIMIT ?"
        return [str(text) for (text,) in self._db.execute(query, [most])]
