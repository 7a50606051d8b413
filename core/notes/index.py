"""What is known about each note, in SQLite, outside the notes. It holds hashes, tags and vectors, and no text."""

import json
import os
import sqlite3
from collections.abc import Iterator
from dataclasses import astuple, dataclass, field
from pathlib import Path
from typing import Any

from llmkit.core.errors import UsageError
from llmkit.core.files import state_dir

FORMAT = 1
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS notes (
    path BLOB PRIMARY KEY, signature TEXT NOT NULL, content TEXT NOT NULL, judged TEXT NOT NULL, terms TEXT NOT NULL,
    tags TEXT NOT NULL
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS notes_by_content ON notes (content);
CREATE TABLE IF NOT EXISTS changes (
    id INTEGER PRIMARY KEY, path BLOB NOT NULL, run INTEGER NOT NULL, done INTEGER NOT NULL, tags TEXT NOT NULL,
    head TEXT NOT NULL, undo TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS changes_by_path ON changes (path);
CREATE TABLE IF NOT EXISTS vectors (content TEXT PRIMARY KEY, vector BLOB NOT NULL);
PRAGMA user_version = {FORMAT};
COMMIT;
"""
REFUSED = "refused"


def signature(status: os.stat_result) -> str:
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def index_path() -> Path:
    return state_dir("data") / "tag-index.sqlite"


def is_damage(error: sqlite3.Error) -> bool:
    return error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")) or "no such" in str(error)


@dataclass
class Entry:
    path: bytes
    signature: str = ""
    content: str = ""
    """The hash of what it is about."""
    judged: str = ""
    """That hash when tags were last chosen for it, or REFUSED."""
    terms: str = ""
    """The hash of the vocabulary that they were chosen from, if the user gave one."""
    tags: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Change:
    """Tags that llmkit added. It is recorded before the note is written, and marked as done afterwards."""

    id: int
    path: bytes
    run: int
    done: bool
    tags: list[str]
    head: str
    """The hash of the front matter that resulted. While that is unchanged, `undo` restores the note exactly."""
    undo: list[Any]


class Index:
    def __init__(self, *, scratch: bool = False) -> None:
        """A `scratch` index is a copy in memory."""
        path = index_path()
        if not scratch and not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(0o600)
        self._db = sqlite3.connect(path if path.exists() else ":memory:", timeout=60)
        try:
            if (version := self._db.execute("PRAGMA user_version").fetchone()[0]) > FORMAT:
                raise UsageError(f"{path} has format {version}, and this release reads {FORMAT}; upgrade llmkit")
            if scratch:
                stored, self._db = self._db, sqlite3.connect(":memory:")
                stored.backup(self._db)
                stored.close()
            if version < FORMAT:
                self._db.executescript(_SCHEMA)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._db.close()

    def commit(self) -> None:
        self._db.commit()

    def settled(self, root: bytes, *, add: bool, terms: str) -> dict[bytes, str]:
        """The signatures of the notes at or below `root` that need nothing unless they have changed."""
        query = f"""SELECT path, signature FROM notes WHERE path BETWEEN ?1 AND ?2 AND (judged = '{REFUSED}'
            OR (judged = content AND terms = ?3) OR (tags != '[]' AND NOT ?4))"""
        return dict(self._db.execute(query, (root, root + b"\xff", terms, add)))

    def entry(self, path: bytes) -> Entry | None:
        return next(self._entries("path = ?", path), None)

    def moved_from(self, content: str) -> Entry | None:
        """The entry of a note with this content that is no longer where it was."""
        paths = self._db.execute("SELECT path FROM notes WHERE content = ? LIMIT 64", [content]).fetchall()
        return next((self.entry(path) for (path,) in paths if not os.path.lexists(path)), None)

    def tagged(self, root: bytes) -> Iterator[Entry]:
        return self._entries("path BETWEEN ? AND ? AND tags != '[]'", root, root + b"\xff")

    def put(self, entry: Entry) -> None:
        self._db.execute("REPLACE INTO notes VALUES (?, ?, ?, ?, ?, ?)", (*astuple(entry)[:-1], json.dumps(entry.tags)))

    def move(self, entry: Entry, path: bytes) -> None:
        self._db.execute("DELETE FROM notes WHERE path = ?", [entry.path])
        self._db.execute("UPDATE changes SET path = ? WHERE path = ?", [path, entry.path])
        entry.path = path

    def changes(self, path: bytes, *, below: bool = False) -> list[Change]:
        rows = self._db.execute(
            "SELECT * FROM changes WHERE path BETWEEN ? AND ? ORDER BY id", [path, path + b"\xff" * below]
        )
        return [
            Change(i, p, run, bool(done), json.loads(tags), head, json.loads(undo))
            for i, p, run, done, tags, head, undo in rows
        ]

    def begin_change(self, path: bytes, run: int, tags: list[str], head: str, undo: list[Any]) -> int:
        values = (path, run, json.dumps(tags), head, json.dumps(undo))
        number = self._db.execute("INSERT INTO changes VALUES (NULL, ?, ?, 0, ?, ?, ?)", values).lastrowid
        self.commit()
        return number or 0

    def end_change(self, number: int, *, stands: bool) -> None:
        self._db.execute(
            "UPDATE changes SET done = 1 WHERE id = ?" if stands else "DELETE FROM changes WHERE id = ?", [number]
        )

    def vector(self, content: str) -> bytes | None:
        row = self._db.execute("SELECT vector FROM vectors WHERE content = ?", [content]).fetchone()
        return row[0] if row else None

    def put_vector(self, content: str, vector: bytes) -> None:
        self._db.execute("REPLACE INTO vectors VALUES (?, ?)", [content, vector])
        self.commit()

    def drop_unused_vectors(self) -> None:
        self._db.execute(
            "DELETE FROM vectors WHERE content NOT LIKE '#%' AND content NOT IN (SELECT content FROM notes)"
        )

    def _entries(self, condition: str, *values: object) -> Iterator[Entry]:
        for path, status, content, judged, terms, tags in self._db.execute(
            f"SELECT * FROM notes WHERE {condition}", values
        ).fetchall():
            yield Entry(path, status, content, judged, terms, json.loads(tags))
