"""The texts and their labels here are model-labelled."""

import csv
import io
import json
from pathlib import Path

import pytest

from llmkit import SavedJob, read_choices
from support.command import llmkit

FOOD = [
    "Bake bread",
    "Fry eggs",
    "Chop onions",
    "Boil pasta",
    "Salt the soup",
    "Roast beef",
    "Peel apples",
    "Cook rice",
]
TRIP = ["Book a flight", "Pack for the trip", "Get a visa", "Find a hotel", "Catch a train", "Rent a car", "Fly home"]
TABLE = "Text;Label\n" + "".join(f"{text};food\n" for text in FOOD) + "".join(f"{t};trip\n" for t in [*TRIP, "Travel"])
CONSTANT = {"properties": {"a": {"const": "x"}, "b": {"const": [1]}}, "required": ["a", "b"]}


@pytest.fixture(autouse=True)
def default_model(monkeypatch, small_model):
    monkeypatch.setenv("LLMKIT_MODEL", str(small_model))


def test_a_table_is_labelled_from_examples_and_compared(minilm):
    Path("examples.csv").write_text(TABLE, encoding="utf-16")
    rows = "text,known\nGrill fish,food\nBoard the plane,food\n,\nFry eggs,food\n"
    outcome = llmkit("run", "--csv", "--examples", "examples.csv", "--expect", "known", "Which list?", stdin=rows)
    assert [row["result"] for row in csv.DictReader(io.StringIO(outcome.out))] == ["food", "trip", "food"]
    for phrase in ("cross-validated accuracy", "accuracy 0.500, 1 of 2", "1 of 'food' answered as 'trip'"):
        assert phrase in outcome.err


def test_a_saved_job_runs_by_name_and_flags_overrule_it(home, minilm):
    (home / "jobs").mkdir()
    (home / "jobs/examples.csv").write_text(TABLE)
    (home / "jobs/sort.toml").write_text('format = 1\nexamples = "examples.csv"\ninput = "lines"\nmin_probability = 1')
    assert llmkit("run", "--job", "sort", "--json", stdin="Grill fish").records[0]["text"] is None
    assert (
        llmkit("run", "--job", "sort", "--min-probability", 0, stdin="Grill fish\nBoard a plane").out == "food\ntrip\n"
    )


@pytest.mark.parametrize(
    ("source", "phrase"),
    [
        ('instruction = "Hi"', "format = 1"),
        ("format = 2", "upgrade llmkit"),
        ("format = 1\nchoises = []", "unknown key 'choises'"),
        ('format = 1\nquote = "yes"', "true or false"),
        ("format = 1\nquote = true", "--schema"),
        ('format = 1\nchoices = "absent.txt"', "absent.txt"),
    ],
)
def test_a_bad_job_is_one_line(source, phrase):
    Path("job.toml").write_text(source)
    assert llmkit("run", "--job", "job.toml", "Hi").fails(2, phrase)


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("c.txt", "\ufeffbug: it fails, or crashes\r\n\r\nidea\r\n"),
        ("c.md", "# Kinds\n- bug: it fails, or crashes\n- idea\n"),
        ("c.csv", 'Label;Meaning\nbug;"it fails, or crashes"\nidea;\n'),
        ("c.csv", 'Our kinds\n\nid,Description,Name\n1,"it fails, or crashes",bug\n2,,idea\n'),
        ("c.tsv", "bug\tit fails, or crashes\nidea\n"),
        ("c.json", '{"bug": "it fails, or crashes", "idea": null}'),
    ],
)
def test_choices_come_from_a_file(name, source):
    Path(name).write_bytes(source.encode())
    assert read_choices(name) == {"bug": "it fails, or crashes", "idea": ""}


def test_each_field_is_a_column_and_the_file_resumes():
    command = ("run", "--csv", "--schema", json.dumps(CONSTANT), "--quote", "-o", "out.csv", "Go.")
    assert llmkit(*command, stdin="text\none\n").code == llmkit(*command, stdin="text\none\ntwo\n").code == 0
    rows = list(csv.DictReader(Path("out.csv").read_text().splitlines()))
    assert list(rows[0]) == ["text", "result", "finish_reason", "error", "a", "b"]
    assert [(row["text"], row["a"], row["b"]) for row in rows] == [("one", "x", "[1]"), ("two", "x", "[1]")]
    assert llmkit(*command[:4], *command[5:], stdin="text\none\ntwo\n").fails(2, "instruction or option")


def test_files_are_read_through_their_readers():
    Path("in").mkdir()
    Path("in/a.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\n<i>AB-1</i>\n")
    Path("b.eml").write_text("From: a@example.org\nContent-Transfer-Encoding: base64\n\nQ0QtMg==\n")
    schema = json.dumps({"type": "string", "pattern": r"^[A-Z]+-\d$"})
    records = llmkit("run", "-f", "in", "-f", "b.eml", "--schema", schema, "--quote", "--json", "The code?").records
    assert [(record["id"], record["data"]) for record in records] == [("in/a.srt", "AB-1"), ("b.eml", "CD-2")]
    assert "use -f b.eml" in llmkit("run", "--max-tokens", 1, "Summarise", "b.eml").err


def test_a_template_shortens_a_field():
    schema, row = json.dumps({"type": "integer"}), json.dumps({"body": "only 7 and then 123"})
    outcome = llmkit("run", "--jsonl", "--template", "{body:.17}", "--schema", schema, "--quote", "Last?", stdin=row)
    assert outcome.out == "7\n"


def test_embed_gives_unit_vectors_that_know_what_is_alike(minilm):
    lines = llmkit("embed", "--lines", stdin="a small dog\na puppy\nthe tax return\n").out.splitlines()
    dog, *others = map(json.loads, lines)
    same, puppy, tax = (sum(a * b for a, b in zip(dog, other, strict=True)) for other in [dog, *others])
    assert same == pytest.approx(1, abs=1e-3) and puppy > tax + 0.3


def test_without_the_embedding_model_choosing_goes_on_with_a_notice():
    outcome = llmkit("run", "--embedding-model", "absent.gguf", "--choices", "food,trip", "Which?", stdin="Fry eggs")
    assert outcome.code == 0 and outcome.out in ("food\n", "trip\n") and "without the embedding model" in outcome.err


def test_examples_without_labels_name_the_column_to_give():
    Path("examples.csv").write_text("text,category\nFry eggs,food\n")
    assert llmkit("run", "--examples", "examples.csv", "Which?").fails(2, "no column 'label'; rename one of")


def test_an_option_below_the_table_of_choices_gets_a_notice(caplog):
    Path("job.toml").write_text('format = 1\n[choices]\na = ""\nb = ""\nmodel = "x"')
    assert "model" in SavedJob.load("job.toml").choices and "put it above [choices]" in caplog.text
