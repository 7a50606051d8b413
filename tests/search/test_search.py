"""The notes and the queries here are model-written."""

import os
import sqlite3
import stat
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import llmkit
from llmkit.core.search import refresh
from llmkit.core.search.splitter import excerpts
from llmkit.core.search.terms import terms, words

NOTES = {
    "bike.md": "# Bike\n\nThe chain came off twice, so I bought a new one.\n",
    "garden.md": "Plant the tomatoes in May.\n\nThe slugs ate all of the lettuce.\n",
    "work/deploy.md": "The release failed because the certificate had expired.\n",
}


@pytest.fixture(scope="module")
def engine(kept_store):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LLMKIT_HOME", str(kept_store))
        model = llmkit.pull("minilm").path
    with llmkit.Engine("absent.gguf", embedding_model=model) as engine:
        yield engine


@pytest.fixture
def find(engine):
    write(NOTES)
    return lambda query, **options: llmkit.Search("notes", **options).find(engine, query)


def write(notes):
    for name, text in notes.items():
        Path("notes", name).parent.mkdir(parents=True, exist_ok=True)
        Path("notes", name).write_text(text, encoding="utf-8")


def stored(home):
    return b"".join(path.read_bytes() for path in (home / "cache" / "search").iterdir())


def test_it_finds_by_meaning_and_names_the_paragraph(find):
    best = find("pests in the vegetables")[0]
    assert (best.id, best.page) == ("notes/garden.md", None)
    assert find("slugs")[0].at == 3


@pytest.mark.parametrize(
    ("query", "wanted", "others"),
    [
        ("OPS-4417", "After lunch we painted the shed, and OPS-4417 came up.", ["OPS-4471 is open.", "OPS 17, 4417"]),
        ("c++", "Half of it is in C++.", ["Half of it is in C.", "Half of it is in C#."]),
        ("src/app/main.py", "See src/app/main.py first.", ["See src/main/app.py first."]),
        ("会議", "明日の会議は十時からです。", ["議会は来週からです。"]),
        ("ÉCOLE", "Devant l'ecole.", ["Devant la gare."]),
        ('NEAR("a" OR *) AND -', "Is NEAR an operator?", []),
    ],
)
def test_a_query_is_text(find, query, wanted, others):
    write({"z.md": wanted, **{f"{number}.md": text for number, text in enumerate(others)}})
    assert find(query)[0].text == wanted


def test_it_follows_added_edited_renamed_and_deleted_files(find):
    find("chain")
    write({"new.md": "The piano needs tuning.", "bike.md": "The saddle is too low."})
    Path("notes/garden.md").rename("notes/plot.md")
    Path("notes/work/deploy.md").unlink()
    assert {hit.id: hit.text.split()[-1] for hit in find("chain")} == {
        "notes/new.md": "tuning.",
        "notes/bike.md": "low.",
        "notes/plot.md": "lettuce.",
    }


@pytest.mark.parametrize("has_change_time", [True, False])
def test_an_edit_that_keeps_size_and_time_shows(find, monkeypatch, has_change_time):
    if not has_change_time:  # As on Windows, where nothing that `stat` gives changes.
        real = refresh._signatures
        monkeypatch.setattr(refresh, "_signatures", lambda *args: ((path, "same") for path, _ in real(*args)))
    find("tomatoes")
    before = os.stat("notes/garden.md")
    write({"garden.md": NOTES["garden.md"].replace("May", "Jun")})
    os.utime("notes/garden.md", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "Jun" in find("tomatoes")[0].text


def test_only_what_changed_is_embedded(find, engine, monkeypatch):
    write({"long.md": "# One\n\nFirst part.\n\n# Two\n\nSecond part.\n"})
    find("part")
    embedded, real = [], engine.embed
    monkeypatch.setattr(engine, "embed", lambda texts, **options: embedded.extend(texts) or real(texts, **options))
    write({"long.md": "# One\n\nFirst part.\n\n# Two\n\nAnother part.\n"})
    find("part")
    assert embedded == ["long: Two\n# Two\n\nAnother part.", "part"]


def test_deleted_text_leaves_the_index_which_is_private(find, home):
    write({"secret.md": "The safe opens with xylophonezebra."})
    find("safe")
    assert b"xylophonezebra" in stored(home)
    Path("notes/secret.md").unlink()
    find("safe")
    assert b"lophonezebr" not in stored(home)
    assert [stat.S_IMODE(path.stat().st_mode) for path in (home / "cache" / "search").iterdir()] == [0o600]


def test_the_index_of_a_folder_that_is_gone_is_removed(find, engine, home):
    find("slugs")
    Path("notes").rename("moved")
    llmkit.Search("moved/work").find(engine, "release")
    assert b"slugs" not in stored(home)


@pytest.mark.parametrize(
    "damage",
    [None, "DROP TABLE words", "UPDATE vectors SET vector = x'00'", "UPDATE excerpts SET lines = '['"],
)
def test_a_damaged_index_is_built_again(find, home, damage):
    before = find("slugs")
    (path,) = (home / "cache" / "search").iterdir()
    if damage:
        database = sqlite3.connect(path)
        database.executescript(damage)
        database.close()
    else:
        path.write_bytes(path.read_bytes()[:20_000])
    assert find("slugs") == before


def test_it_ignores_what_tags_does(find):
    write({".gitignore": "bike.md", ".obsidian/templates.json": '{"folder": "forms"}', "forms/day.md": "Today"})
    assert [hit.id for hit in find("anything", exclude=["work/"])] == ["notes/garden.md"]


def test_an_unreadable_file_is_named_at_each_search(find, caplog):
    Path("notes/broken.pdf").write_bytes(b"%PDF-1.7 nothing")
    for _ in range(2):
        caplog.clear()
        assert len(find("slugs")) == 3
        assert "broken.pdf" in caplog.text


def test_a_transcript_gives_its_words_and_a_mailbox_its_message(find):
    mail = "From a Mon Feb 09 09:12:00 2026\nFrom: a@example.org\nSubject: {}\n\n{}\n\n"
    write(
        {
            "call.vtt": "WEBVTT\n\n00:01.000 --> 00:03.000\nAnn: The roof\n\n00:03.000 --> 00:05.000\nAnn: leaks.\n",
            "inbox.mbox": mail.format("Lunch", "At noon?") + mail.format("Invoice", "It is attached."),
        }
    )
    assert (find("roof")[0].text, find("roof")[0].at) == ("Ann: The roof leaks.", 4)
    assert find("invoice")[0].id == "notes/inbox.mbox#2"


def test_a_row_of_a_long_table_is_found_near_its_line(find):
    write({"parts.csv": "".join(f"P{number},bolt\n" for number in range(1, 801))})
    best = find("P700")[0]
    assert best.text.splitlines()[700 - best.at] == "P700,bolt"


def test_like_gives_each_other_file_once(find, engine):
    write({"crops.md": "# Beans\n\nSow beans after the frost.\n\n# Snails\n\nSnails love young plants.\n"})
    ids = [hit.id for hit in llmkit.Search(["notes", "notes/work"]).like(engine, "notes/garden.md")]
    assert (ids[0], len(ids)) == ("notes/crops.md", 3)


def test_without_an_embedding_model_words_are_still_found():
    write(NOTES)
    hits = llmkit.Search("notes").find(llmkit.Engine(embedding_model=None), "certificates")
    assert [hit.id for hit in hits] == ["notes/work/deploy.md"]


@given(st.lists(st.sampled_from(["word ", "語", "\n", "\n\n", " \n", "\x0c", "# h\n", "a. " * 200, "b\n" * 900])))
def test_excerpts_lose_no_text_and_know_their_lines(parts):
    text = "".join(parts)
    found = list(excerpts(llmkit.Document(text, name="n.md")))
    assert set(words(" ".join(each.text for each in found))) == set(words(text))
    for excerpt in found:
        line, paragraph = excerpt.paragraphs[0]
        assert paragraph in "\n".join(text.split("\n")[line - 1 :])


def test_function_words_count_only_as_names_or_alone():
    assert terms("What did the WHO say?") == ["who", "say"]
    assert terms("to be") == ["to", "be"]
