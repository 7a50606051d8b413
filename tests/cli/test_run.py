import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pexpect
import pytest

from support.command import COMMAND, llmkit, start

COUNT = ("--raw", "--no-stdin", "1, 2, 3, 4,")


@pytest.fixture(autouse=True)
def default_model(monkeypatch, tiny_model):
    monkeypatch.setenv("LLMKIT_MODEL", str(tiny_model))


def saying(text):
    """Options that make any model reply with this text."""
    Path("say.gbnf").write_text(f"root ::= {json.dumps(text, ensure_ascii=False)}", encoding="utf-8")
    return "--grammar", "say.gbnf"


def test_piped_text_follows_the_prompt(small_model):
    outcome = llmkit("run", "-m", small_model, "What is my cat's name?", stdin="My cat is called Biscuit.")
    assert (outcome.code, outcome.err, outcome.out[-1]) == (0, "", "\n")
    assert "Biscuit" in outcome.out


def test_json_has_the_contracts_fields():
    expected = {"id": "-", "text": "ok", "finish_reason": "eos", "prompt_tokens": 2, "cached_tokens": 0}
    assert llmkit("run", "--json", "--raw", *saying("ok"), "Hi").records == [{**expected, "generated_tokens": 3}]


@pytest.mark.parametrize(
    ("text", "stop", "expected"),
    [
        ("größer 🐢", "never", "größer 🐢\n"),
        ("red green blue", "een b", "red gr\n"),
        ("almost DON", "DONE", "almost DON\n"),
    ],
)
def test_characters_and_stops_may_span_tokens(text, stop, expected):
    assert llmkit("run", *saying(text), "--stop", stop, "Hi", env={**os.environ, "LC_ALL": "C"}).out == expected


def test_a_schema_may_be_inline_or_a_file_from_windows():
    schema = '{"const": {"a": [1]}}'
    Path("s.json").write_text(schema, encoding="utf-16")
    assert llmkit("run", "--schema", schema, "--json", "Hi").records[0]["data"] == {"a": [1]}
    assert json.loads(llmkit("run", "--schema", "s.json", "Hi").out) == {"a": [1]}


@pytest.mark.parametrize(
    ("args", "code", "phrase"),
    [
        ([], 2, "prompt is empty"),
        (["Hi", "-"], 2, "stdin is empty"),
        (["Hi", "--temperature", "-1"], 2, "--temperature"),
        (["Hi", "--top-p", "nan"], 2, "top-p"),
        (["Hi", "--colour"], 2, "--help"),
        (["Hi", "--keep", "a"], 2, "--jsonl"),
        (["Hi", "--schema", "{oops"], 2, "not JSON"),
        (["Hi", "--grammar", "absent.gbnf"], 2, "absent.gbnf"),
        (["Hi", "-m", "absent.gguf"], 3, "absent.gguf"),
        (["x" * 100, "--raw", "--ctx", "64"], 5, "101 tokens and the context holds 64"),
        (["Hi", "--schema", '{"const": "a long text"}', "--max-tokens", "3"], 6, "--max-tokens"),
    ],
)
def test_a_failure_is_one_line_and_its_exit_code(args, code, phrase):
    assert llmkit("run", *args).fails(code, phrase)


@pytest.mark.parametrize("size", [0, 3, 200, 20_000, -100])
def test_a_model_cut_short_is_refused(tiny_model, size):
    Path("cut.gguf").write_bytes(tiny_model.read_bytes()[:size])
    assert llmkit("run", "-m", "cut.gguf", "Hi").fails(3, "cut.gguf")


def test_a_reply_that_fills_the_context_is_shown_and_reported(small_model):
    outcome = llmkit("run", "-m", small_model, "--ctx", 32, *COUNT)
    assert (outcome.code, outcome.out[:6]) == (6, " 5, 6,")
    assert "--ctx" in outcome.err


def test_an_empty_pipe_gets_a_notice_unless_quiet():
    assert "stdin is empty" in llmkit("run", *saying("ok"), "Hi", stdin="").err
    assert llmkit("run", "-q", *saying("ok"), "Hi", stdin="").err == ""


def test_a_silent_pipe_gets_a_notice_and_is_read_to_its_end():
    with start("run", "--raw", "--json", "--max-tokens", 1, "a") as process:
        assert b"--no-stdin" in process.stderr.readline()
        assert json.loads(process.communicate(b"late")[0])["prompt_tokens"] == len("a\n\nlate")


def test_lines_gives_one_line_an_input():
    outcome = llmkit("run", "--lines", "--ctx", 64, *saying("two\nlines"), stdin=f"a\n\n{'x' * 99}\nb")
    assert (outcome.code, outcome.out) == (1, "two lines\n\ntwo lines\n")
    assert outcome.err.startswith("llmkit: input 3: the input needs")


def test_bad_records_are_reported_in_place_and_the_rest_go_on():
    failure = {"code": "bad_input", "message": "from upstream"}
    rows = [{"id": 2**70, "to": "é", "text": "mine"}, [1], {"id": "u", "error": failure}, {"from": 1}, {"to": 5}]
    lines = "\n".join([*map(json.dumps, rows), "{", '{"to": "\\ud800"}'])
    outcome = llmkit(
        "run", "--jsonl", "--json", "--template", "Hi {to}", "--keep", "to,text", *saying("ok"), stdin=lines
    )
    records = outcome.records
    assert [(record["id"], record.get("text")) for record in records] == [
        (2**70, "ok"), (2, None), ("u", None), (4, None), (5, "ok"), (6, None), (7, None),
    ]  # fmt: skip
    assert (records[0]["to"], records[0]["input_text"], records[2]["error"]) == ("é", "mine", failure)
    assert outcome.code == 1
    assert [line.partition(" to keep")[0] for line in outcome.err.splitlines()] == [
        "llmkit: line 4 has no field 'to'",
        "llmkit: line 4 has no field 'text'",
    ]


def test_each_result_is_flushed_before_the_next_input_comes():
    with start("run", "--lines", *saying("ok"), bufsize=0) as process:
        for _ in range(2):
            process.stdin.write(b"hello\n")
            assert process.stdout.readline() == b"ok\n"
        assert process.communicate() == (b"", b"")


def test_no_input_loads_no_model():
    outcome = llmkit("run", "--lines", "-m", "absent.gguf", stdin="\n")
    assert (outcome.code, outcome.out, outcome.err) == (0, "", "")


def test_ctrl_c_ends_with_130_in_silence(small_model):
    with start("run", "-m", small_model, *COUNT) as process:
        process.stdout.read(1)
        process.send_signal(signal.SIGINT)
        assert (process.communicate()[1], process.returncode) == (b"", 130)


def test_a_closed_pipe_ends_with_141_in_silence(small_model):
    with start("run", "-m", small_model, *COUNT) as process:
        process.stdout.read(1)
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs the device that is always full")
@pytest.mark.parametrize("args", [["run", "--max-tokens", "2", *COUNT], ["--help"]])
def test_a_full_disk_is_one_line(args):
    with Path("/dev/full").open("wb") as full, start(*args, stdout=full) as process:
        assert (process.communicate()[1].count(b"No space left"), process.returncode) == (1, 1)


def test_a_reply_cannot_drive_the_terminal():
    shown = pexpect.run(f"{' '.join(COMMAND)} run {' '.join(saying(chr(27) + ']0;title'))} Hi")
    assert shown == b"\\x1b]0;title\r\n"


def test_help_imports_nothing_heavy():
    report = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], "--help"], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in report.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"llama_cpp", "numpy", "huggingface_hub", "jinja2"}
