"""The texts and their labels here are model-labelled. With examples that suffice, no language model is loaded."""

import subprocess
from pathlib import Path

import pytest

from support.command import COMMAND, llmkit

FOOD = "Bake bread,Fry eggs,Chop onions,Boil pasta,Salt the soup,Roast beef,Peel apples,Cook rice".split(",")
TRIPS = "Book a flight,Pack for the trip,Get a visa,Find a hotel,Catch a train,Rent a car,Fly home,Travel".split(",")
TAUGHT = ("filter", "-q", "--examples", "examples.csv", "is about cooking")
LINES = "Grill fish\nBoard the plane\n\nBake a cake\n"


@pytest.fixture(autouse=True)
def examples(minilm, monkeypatch):
    monkeypatch.setenv("LLMKIT_MODEL", "absent.gguf")
    rows = [f"{text},yes" for text in FOOD] + [f"{text},No" for text in TRIPS]
    Path("examples.csv").write_text("\n".join(["text,label", *rows]))


@pytest.mark.parametrize(
    ("flags", "kept", "dropped"),
    [
        ([], b"  Grill fish\t\r\n", b"Board the plane\r\n"),
        (["--jsonl"], b'{ "text" : "Grill fish", "n": 1.50 }\n', b'{"text": "Board the plane"}\n'),
        (["--encoding", "cp1252"], b"Saut\xe9 the fish\n", b"Board the plane\n"),
    ],
)
def test_records_come_out_byte_for_byte(flags, kept, dropped):
    done = subprocess.run([*COMMAND, *TAUGHT, *flags], input=dropped + kept + dropped + kept, capture_output=True)
    assert (done.returncode, done.stdout) == (0, kept + kept)


def test_a_table_keeps_its_header_and_its_quoting():
    header, kept = "id;text\r\n", '2;"Grill fish;\r\nbake a cake"\r\n'
    assert llmkit(*TAUGHT, "--csv", stdin=f"{header}1;Board the plane\r\n{kept}").out == header + kept


def test_it_inverts_and_counts_as_grep_does():
    assert llmkit(*TAUGHT, "-v", stdin=LINES).out == "Board the plane\n"
    assert llmkit(*TAUGHT, "-c", stdin=LINES).out == "2\n"
    nothing = llmkit(*TAUGHT, stdin="Board the plane\n")
    assert (nothing.code, nothing.out) == (0, "")


def test_json_gives_every_record():
    records = llmkit(*TAUGHT, "--json", stdin="Grill fish\nBoard the plane\n").records
    assert [(record["match"], record["probability"] > 0.5) for record in records] == [(True, True), (False, False)]


def test_a_folder_gives_names():
    Path("notes").mkdir()
    Path("notes/a.md").write_text("Grill fish")
    Path("notes/b.md").write_text("Board the plane")
    assert llmkit(*TAUGHT, "notes").out == "notes/a.md\n"


def test_a_record_that_fails_is_reported_and_is_no_no():
    outcome = llmkit(*TAUGHT, "--jsonl", "-v", stdin='{"text": \n{"text": "Board the plane"}\n')
    assert outcome.out == '{"text": "Board the plane"}\n'
    assert outcome.code and "1" in outcome.err


def test_an_output_file_resumes(tiny_model, monkeypatch):
    monkeypatch.setenv("LLMKIT_MODEL", str(tiny_model))
    llmkit(*TAUGHT, "--output", "kept.txt", stdin="Grill fish")
    assert llmkit(*TAUGHT, "--output", "kept.txt", stdin=LINES).code == 0
    assert Path("kept.txt").read_text() == "Grill fish\nBake a cake\n"


def test_known_answers_are_compared():
    rows = "text,known\nGrill fish,true\nBoard the plane,yes\n"
    assert "1 of 2" in llmkit("filter", *TAUGHT[2:], "--csv", "--expect", "known", stdin=rows).err


def test_bad_use_is_one_line():
    assert llmkit("filter", stdin=LINES).fails(2, "condition is empty")
    assert llmkit("filter", "examples.csv").fails(2, "give the condition before it")
    Path("examples.csv").write_text("text,label\nBake bread,food\n")
    assert llmkit(*TAUGHT, stdin=LINES).fails(2, "'food'", "yes or no")
