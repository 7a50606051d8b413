"""Large jobs: resuming, and tables."""

import csv
import io
import json
import random
import resource
import time
from pathlib import Path

import pytest

from support import tiny
from support.command import llmkit, start

JOB = ("run", "Say:", "--lines", "--max-tokens", 6, "--parallel", 2, "--output", "out.jsonl")
LINES = "".join(f"line {number}\n" for number in range(1500))


@pytest.fixture(autouse=True)
def default_model(monkeypatch, tiny_model):
    monkeypatch.setenv("LLMKIT_MODEL", str(tiny_model))


def ids():
    return [json.loads(line)["id"] for line in Path("out.jsonl").read_bytes().splitlines()]


def test_a_batch_killed_ten_times_ends_with_each_record_once():
    Path("in.txt").write_text(LINES)
    moments, out = random.Random(0), Path("out.jsonl")
    out.touch()
    for _ in range(10):
        with Path("in.txt").open() as source, start(*JOB, stdin=source) as process:
            size = out.stat().st_size + moments.randrange(6000)
            while out.stat().st_size <= size:
                assert process.poll() is None, process.stderr.read()
                time.sleep(moments.random() / 500)
            process.kill()
    outcome = llmkit(*JOB, stdin=LINES)
    assert (outcome.code, outcome.out, outcome.err, ids()) == (0, "", "", list(range(1, 1501)))


def test_a_full_disk_leaves_whole_records_and_can_be_resumed():
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    assert llmkit(*JOB, stdin=LINES[:290], preexec_fn=small_disk).fails(1, "out.jsonl")
    assert 0 < len(ids()) < 10
    assert (llmkit(*JOB, stdin=LINES[:290]).code, ids()) == (0, list(range(1, 39)))


@pytest.mark.parametrize("tear", [lambda data: data[:-9], lambda data: data[:-9] + bytes(9)])
def test_a_record_torn_by_a_power_cut_is_made_again(tear):
    llmkit(*JOB, stdin="a\nb\n")
    Path("out.jsonl").write_bytes(tear(Path("out.jsonl").read_bytes()))
    assert (llmkit(*JOB, stdin="a\nb\nc\n").code, ids()) == (0, [1, 2, 3])


def test_results_of_another_job_are_refused_and_kept():
    llmkit(*JOB, stdin="a\nb\n")
    before = Path("out.jsonl").read_bytes()
    assert llmkit(*JOB, stdin="a\nX\nc\n").fails(2, "another input")
    assert llmkit(*JOB, stdin="a\n").fails(2, "more records")
    assert llmkit(*JOB, "--system", "New", stdin="a\nb\n").fails(2, "another instruction")
    assert llmkit(*JOB, "-m", tiny.write_model("other.gguf", layers=2), stdin="a\nb\n").fails(2, "another model")
    assert Path("out.jsonl").read_bytes() == before
    Path("out.jsonl").write_bytes(before + b"my own line\n")
    assert llmkit(*JOB, stdin="a\nb\n").fails(2, "edited")
    Path("out.jsonl.job").unlink()
    assert llmkit(*JOB, stdin="a\nb\n").fails(2, "out.jsonl.job")


def test_an_earlier_failure_still_counts_after_resuming():
    assert [llmkit("cleanup", "--jsonl", "-o", "out.jsonl", stdin='{"text": "Hi."}\n{').code for _ in range(2)] == [
        1,
        1,
    ]
    assert ids() == [1, 2]


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_table_comes_back_as_it_was_saved_with_new_columns(separator, encoding):
    table = io.StringIO()
    rows = [["result", " Text "], ["-1.5", 'Um, café; "yes",\n\nSure.'], ["", ""], ["=1+1", "@Bo is here."]]
    csv.writer(table, delimiter=separator).writerows(rows)
    out = llmkit("cleanup", "--csv", stdin=table.getvalue().encode(encoding)).out
    assert out.startswith("\ufeff") == (encoding in ("utf-8-sig", "utf-16"))
    assert list(csv.reader(io.StringIO(out.lstrip("\ufeff")), delimiter=separator)) == [
        ["result", " Text ", "result_new", "error"],
        [*rows[1], 'Café; "yes",\n\nSure.', ""],
        ["'=1+1", "'@Bo is here.", "'@Bo is here.", ""],
    ]


def test_a_bad_row_is_marked_and_a_missing_column_is_named():
    outcome = llmkit("cleanup", "--csv", "--json", stdin='id,text\na,Hi.,there\nb,Fine.\nc,"open')
    assert [(record["id"], "error" in record) for record in outcome.records] == [("a", True), ("b", False), ("c", True)]
    assert llmkit("cleanup", "--csv", stdin="name,body\nx,Hi.").fails(2, "no column 'text'", "--template")


def test_a_table_can_be_resumed():
    for table in ("text\nOne.\n", "text\nOne.\nTwo.\n"):
        assert llmkit("cleanup", "--csv", "-o", "out.csv", stdin=table).code == 0
    assert Path("out.csv").read_bytes() == b"text,result,error\r\nOne.,One.,\r\nTwo.,Two.,\r\n"


def test_a_chat_template_from_a_pipe_is_read_once():
    job = ("run", "Hi", "--no-stdin", "--max-tokens", 1, "--chat-template", "/dev/stdin", "-o", "out.jsonl")
    assert (llmkit(*job, stdin="{{ messages[0].content }}").code, ids()) == (0, ["-"])
