from datetime import date
from email.message import EmailMessage
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llmkit import Document, find_documents, read_document, read_vocabulary
from llmkit.core.language.chunking import split


@given(st.text("ab .\n。好", max_size=200), st.integers(1, 30))
def test_pieces_fit_and_lose_nothing(text, limit):
    pieces = list(split(text, limit, len))
    assert "".join(pieces) == text
    assert all(0 < len(piece) <= limit for piece in pieces)


@pytest.mark.parametrize(
    ("body", "options"),
    [
        ("Café at nine.\n\nOn Monday, Bo wrote:\n> Pay me.\n", {"cte": "base64"}),
        ("Café at nine.\n-----Original Message-----\nPay me.\n", {"cte": "quoted-printable", "charset": "iso-8859-1"}),
        ("<style>p{}</style><p>Caf&eacute; at\n nine.</p><blockquote>Pay me.</blockquote>", {"subtype": "html"}),
    ],
)
def test_a_mail_is_its_senders_own_text(body, options):
    mail = EmailMessage()
    mail["From"], mail["Date"] = "Zoë <z@example.org>", "Tue, 12 May 2026 23:00:00 -0700"
    mail.set_content(body, **options)
    mail.add_attachment(b"\0\1", "application", "octet-stream")
    Path("m.eml").write_bytes(mail.as_bytes())
    assert read_document("m.eml") == Document("Café at nine.\n", date(2026, 5, 12), "Zoë")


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


@pytest.mark.parametrize("charset", [b"unheard-of", b"us-ascii", b"ut\0f"])
def test_a_mails_wrong_charset_is_guessed(charset):
    Path("m.eml").write_bytes(b"Content-Type: text/plain; charset=" + charset + "\n\nCafé".encode())
    assert read_document("m.eml").text == "Café\n"
