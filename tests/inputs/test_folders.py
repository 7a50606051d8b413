from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from llmkit import find_documents, read_vocabulary
from llmkit.core.language.chunking import split


@given(st.text("ab .\n。好", max_size=200), st.integers(1, 30))
def test_pieces_fit_and_lose_nothing(text, limit):
    pieces = list(split(text, limit, len))
    assert "".join(pieces) == text
    assert all(0 < len(piece) <= limit for piece in pieces)


def test_a_folder_is_walked_in_order_without_hidden_and_ignored_files():
    for name in [
        "n/b.md",
        "n/a/z.TXT",
        "n/.x/a.md",
        "n/p.png",
        "n/out/a.md",
        "n/a/no.tmp.md",
        "n/a/yes.tmp.md",
        "n/old.md",
        ".git/x",
    ]:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()
    Path(".gitignore").write_text("/n/out/\r\n*.tmp.md\r\n")
    Path("n/a/.gitignore").write_text("!yes.tmp.md")
    assert list(find_documents("n", ["old*"])) == ["n/a/yes.tmp.md", "n/a/z.TXT", "n/b.md"]


def test_a_vocabulary_is_read_as_people_write_it():
    Path("v.txt").write_text('# my tags\r\n #work \r\n\r\n- c#\r\n"a, b",\r\n', encoding="utf-16")
    assert read_vocabulary("v.txt") == ["work", "c#", "a, b"]


def test_a_folder_gives_its_mail_and_each_transcript_once():
    transcript = '{"text": "Hi.", "segments": [{"start": 0, "text": "Hi."}]}'
    files = {"a.json": transcript, "a.vtt": "", "b.json": transcript, "package.json": '{"name": "x"}', "LICENSE": "No."}
    files |= {"Inbox": "From a Mon May  4 09:12:00 2026\nFrom: a\n", "md/cur/17.M1:2,S": "", "md/new/18.M2": ""}
    for name, text in (files | {"md/tmp/19.M3": "", "md/dovecot-uidlist": ""}).items():
        Path("n", name).parent.mkdir(parents=True, exist_ok=True)
        Path("n", name).write_text(text)
    assert list(find_documents("n")) == ["n/Inbox", "n/a.vtt", "n/b.json", "n/md/cur/17.M1:2,S", "n/md/new/18.M2"]


def test_a_folder_gives_its_office_files_and_counts_what_it_passes_over(caplog):
    Path("n").mkdir()
    for name in ["a.PDF", "b.docx", "~$b.docx", "c.xlsx", "d.csv", *(f"{number}.png" for number in range(5))]:
        Path("n", name).touch()
    assert list(find_documents("n")) == ["n/a.PDF", "n/b.docx", "n/c.xlsx"]
    assert caplog.messages[0].endswith("0.png, 1.png, 2.png, 3.png, 4.png and 2 more")
    assert list(find_documents("n", tables=True))[-1] == "n/d.csv"
