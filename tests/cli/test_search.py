"""The notes here are model-written."""

import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

import pytest

from support.command import llmkit, start


@pytest.fixture(autouse=True)
def notes(minilm, monkeypatch):
    monkeypatch.setenv("LLMKIT_MODEL", "absent.gguf")
    Path("notes").mkdir()
    Path("notes/boiler.md").write_text("Monday\n\nThe boiler was\nserviced by Heatwise.\n")


def many_notes():
    for number in range(400):
        Path(f"notes/{number}.md").write_text(f"Note {number} is about the weather. " * 3)


def test_a_hit_is_a_line_as_grep_prints_it():
    assert llmkit("search", "heating", "notes").out == "notes/boiler.md:3: The boiler was serviced by Heatwise.\n"
    (record,) = llmkit("search", "--json", "heating", "notes/boiler.md").records
    assert list(record) == ["id", "at", "page", "text", "score"]


def test_mistakes_get_one_line():
    assert llmkit("search", "boiler").fails(2, "no folder")
    assert llmkit("search", "the", "boiler", "notes").fails(2, "boiler is not a folder", "quotes")
    assert llmkit("search", " ", "notes").fails(2, "empty")
    assert llmkit("ask", "notes").fails(2, "no folder")


def test_a_folder_in_another_language_is_searched_by_meaning(multilingual):
    Path("notes/a.md").write_text("Die Katze ist krank und muss mit uns zum Tierarzt.")
    Path("notes/b.md").write_text("Der Zug ist nicht pünktlich und wir warten auf dem Bahnsteig.")
    assert llmkit("search", "--top", "1", "railway delay", "notes").out.startswith("notes/b.md")


def test_a_killed_search_leaves_an_index_that_the_next_one_finishes(home):
    def embedded():
        for path in home.glob("cache/search/*.sqlite"):
            with suppress(sqlite3.Error), closing(sqlite3.connect(path)) as database:
                return database.execute("SELECT count(vector) FROM vectors").fetchone()[0]
        return 0

    many_notes()
    with start("search", "boiler", "notes") as process:
        while not embedded() and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    assert 0 < embedded() < 401
    done = llmkit("search", "boiler", "notes")
    assert (done.out.split(":")[0], done.err, embedded()) == ("notes/boiler.md", "", 401)


def test_two_searches_at_once_agree():
    many_notes()
    first, second = (start("search", "boiler", "notes") for _ in range(2))
    out, err = first.communicate()
    assert (out.split(b":")[0], err) == (b"notes/boiler.md", b"")
    assert second.communicate() == (out, err)
