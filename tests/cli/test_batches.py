"""Large jobs: resuming, and tables."""

import csv
import hashlib
import io
import json
import random
import resource
import time
from pathlib import Path

import pytest

from llmkit import ResumableOutput, Run, Sampling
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
    assert out.startswith("\ufeff") == (encoding != "utf-8")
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


@pytest.mark.parametrize("line_end", [b"\n", b""])
def test_an_edit_that_shortens_the_last_record_is_kept(line_end):
    llmkit(*JOB, stdin="a\nb\n")
    edited = Path("out.jsonl").read_bytes().splitlines()[0] + b'\n{"id": 2}' + line_end
    Path("out.jsonl").write_bytes(edited)
    assert llmkit(*JOB, stdin="a\nb\n").fails(2, "edited") and Path("out.jsonl").read_bytes() == edited


def test_a_file_has_one_writer_under_any_home_and_name(monkeypatch, tmp_path):
    with ResumableOutput("first.jsonl", {}):
        Path("out.jsonl").hardlink_to("first.jsonl")
        monkeypatch.setenv("LLMKIT_HOME", str(tmp_path / "other"))
        assert llmkit(*JOB, stdin="a\n").fails(2, "another run")


def test_another_folder_or_format_is_refused():
    name = "n" * 241 + ".txt"  # As long as a name can be, or nearly.
    Path(name).write_text("Um, hello.")
    assert llmkit("cleanup", name, "--output-dir", "one", "-o", "out.jsonl").code == 0
    assert Path("one", name).read_text() == "Hello."
    assert llmkit("cleanup", name, "--output-dir", "two", "-o", "out.jsonl").fails(2, "another --output-dir")
    job, table = ("extract-tasks", "--csv", "-o", "out.csv"), "text\n- [ ] Pay the rent\n"
    assert llmkit(*job, stdin=table).code == 0
    assert llmkit(*job, "--format", "todotxt", stdin=table).fails(2, "another --format")


def test_a_journal_of_format_1_resumes():
    llmkit(*JOB, stdin="a\n")
    header, _, entries = Path("out.jsonl.job").read_text().partition("\n")
    kept = {name: value for name, value in json.loads(header).items() if name in ("model", "form of output")}
    sampling = (
        "Sampling(max_tokens=6, temperature=0.0, top_k=0, top_p=1.0, min_p=0.0, repeat_penalty=1.0, seed=None, "
        "stop=(), stop_tokens=())"
    )
    options = (
        f"{{'system': None, 'raw': False, 'think': False, 'sampling': {sampling}, 'grammar': None, 'schema': None}}"
    )
    described = f"(Run([('chunk', False), ('instruction', 'Say:'), ('options', {options})]), None)"
    old = {"format": 1, **kept, "instruction or option": hashlib.sha256(described.encode()).hexdigest()[:16]}
    Path("out.jsonl.job").write_text(f"{json.dumps(old)}\n{entries}")
    assert llmkit(*JOB, "--presence-penalty", 1, stdin="a\nb\n").fails(2, "another instruction")
    assert (llmkit(*JOB, stdin="a\nb\n").code, ids()) == (0, [1, 2])


def test_a_jobs_identity_holds_only_what_is_set():
    job = Run("Say:", sampling=Sampling(max_tokens=6), think=False)
    assert job.identity == '["Run", {"instruction": "Say:", "sampling": {"max_tokens": 6}}]'
