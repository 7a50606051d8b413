"""What holds for every reader: nothing changes without an edit, and an edit changes only its own words."""

import html
import json
import re
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from llmkit import Edit, InputError, read_document, read_documents
from support import formats

WORDS = ["we", "Send", "café", "R&D", "it,", "now.", 'a"b', "🦙x", "naïve?", "5%", "plan"]
NAMES = ["Ann Lee", "ravi-k", "Łukasz Żak (he/him)"]
sentences = st.lists(st.sampled_from(WORDS), min_size=1, max_size=9).map(" ".join)
cues = st.lists(st.tuples(st.sampled_from(NAMES), sentences), min_size=2, max_size=6)
encodings = st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"])
line_ends = st.lists(st.sampled_from(["\n", "\r\n"]), min_size=1, max_size=3)
quick = settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])


def saved(text, encoding, ends):
    """`ends` are used in turn, as in a file that two editors have touched."""
    *lines, last = text.split("\n")
    return ("".join(line + ends[number % len(ends)] for number, line in enumerate(lines)) + last).encode(encoding)


def read(name, data):
    Path(name).write_bytes(data)
    return read_document(name)


def words(document):
    """In the order of the file, which is not that of the passages where speakers interrupt each other."""
    found = [(passage, word) for passage in document.passages for word in re.finditer(r"\S+", passage.text)]
    return sorted(found, key=lambda pair: pair[0].spans(*pair[1].span()))


def check(name, data, said, gone):
    document = read(name, data)
    assert document.to_bytes() == data
    assert [word[0] for _, word in words(document)] == said

    for passage in document.passages:
        for start, end in passage.sentences():
            source = "".join(document.text[left:right] for left, right in passage.spans(start, end))
            spelled = json.loads(f'"{source}"') if "json" in name else html.unescape(source).replace('""', '"')
            assert "".join(spelled.split()) == "".join(passage.text[start:end].split())
            assert document.quote(passage, start, end).replace("*", "").split() == passage.text[start:end].split()

    wanted = {passage: [] for passage in document.passages}
    for number, (passage, word) in enumerate(words(document)):
        wanted[passage].append(Edit(*word.span()) if number in gone else Edit(word.end(), word.end(), "!"))
    edits = [edit for passage, own in wanted.items() for edit in document.place(passage, own)]
    again = read(name, document.to_bytes(edits))
    assert [word[0] for _, word in words(again)] == [f"{w}!" for number, w in enumerate(said) if number not in gone]
    assert again.text.strip() == document.edited(edits).strip() or name.endswith(".eml")
    return document, again


def spoken(cues):
    """Each cue gets a word of its own, so that no two are alike and no edit empties one."""
    cues = [(name, f"{text} w{number}") for number, (name, text) in enumerate(cues)]
    said = [word for _, text in cues for word in text.split()]
    return cues, said, [number for number, word in enumerate(said) if word in WORDS]


@pytest.mark.parametrize("name", formats.TEXTS)
@quick
@given(cues=cues, encoding=encodings, ends=line_ends, choice=st.randoms(use_true_random=False))
def test_a_text_comes_back_with_only_its_edits(name, cues, encoding, ends, choice):
    cues, said, removable = spoken(cues)
    data = saved(formats.TEXTS[name](cues), encoding, ends)
    before, after = check(name, data, said, {number for number in removable if choice.random() < 0.4})
    structure = r"\d+:\d[\d:.,]*(?= |\n|\]\s)|Ann Lee|ravi-k|Łukasz Żak \(he/him\)|^\d+\b(?!%)|um"
    assert re.findall(structure, after.text, re.M) == re.findall(structure, before.text, re.M)
    assert after.to_bytes().count(b"\0") > 0 if "16" in encoding or "32" in encoding else b"\0" not in after.to_bytes()


@pytest.mark.parametrize("kind", formats.MAILS)
@quick
@given(cues=cues, line_end=st.sampled_from([b"\n", b"\r\n"]), choice=st.randoms(use_true_random=False))
def test_a_mail_comes_back_with_only_its_edits(kind, cues, line_end, choice):
    cues, said, removable = spoken(cues)
    data = formats.MAILS[kind](cues).replace(b"\n", line_end)
    _, after = check("m.eml", data, said, {number for number in removable if choice.random() < 0.4})
    written = after.to_bytes()
    headers, attachment = data.partition(b"--part")[0], data[data.index(b"Content-Type: application") :]
    assert written.startswith(headers) and written.endswith(attachment)


@quick
@given(st.lists(cues, min_size=1, max_size=3))
def test_a_mailbox_is_its_messages_joined(mails):
    data = b"".join(b"From z Mon May  4 09:12:00 2026\n" + formats.mail(each) + b"\n" for each in mails)
    records = list(read_documents(data[at : at + 97] for at in range(0, len(data), 97)))
    assert [record.id for record in records] == [f"-#{number + 1}" for number in range(len(mails))]
    assert b"".join(record.text.to_bytes() for record in records) == data


SCRAPS = ["\n", "\n\n", " ", "\t", "um", "Ann: ", "- ", "> ", "[ ] ", "**", "~~", "`", "|", "---", "%%", "<i>", "</i>"]
SCRAPS += ["0:04", "00:01.000 --> 00:02.000", "&amp;", "\\", "[a](b)", "é", ".", "From: a@b.c", "Subject: x", "\xa0"]


@settings(max_examples=400, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(text=st.lists(st.sampled_from(SCRAPS), max_size=25).map("".join), lead=st.sampled_from(["", "WEBVTT\n\n"]))
def test_any_text_is_read_or_refused_and_its_pieces_never_overlap(text, lead):
    document = read("any.txt", (lead + text).encode())
    try:
        passages = document.passages
    except InputError:
        return
    spans = sorted(span for passage in passages for span in passage.spans(0, len(passage.text)))
    assert all(0 <= start < end <= len(document.text) for start, end in spans)
    assert all(before[1] <= after[0] for before, after in pairwise(spans))
    for passage in passages:
        assert document.place(passage, [Edit(0, 1, passage.text[0])]) == []
        assert len(document.edited(document.place(passage, [Edit(0, len(passage.text))]))) < len(document.text)
