import json
import signal
import stat
from pathlib import Path

import pexpect
import pytest

from llmkit import Conversation, Message
from support.command import COMMAND, llmkit

BRIEF = ("--max-tokens", 3, "--json")


@pytest.fixture(autouse=True)
def default_model(monkeypatch, small_model):
    monkeypatch.setenv("LLMKIT_MODEL", str(small_model))
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("PROMPT_TOOLKIT_NO_CPR", "1")


def said(name):
    return [message.content for message in Conversation.load(name).messages if message.role == "user"]


def test_a_terminal_chat_survives_a_paste_ctrl_c_and_a_kill():
    def start(*args):
        return ready(
            pexpect.spawn(COMMAND[0], [*COMMAND[1:], "chat", "--temperature", "0", *args], encoding="utf-8", timeout=60)
        )

    def ready(child):
        child.expect_exact("\x1b[?2004h")  # The editor has begun to read.
        return child

    def send(child, keys):
        child.send(f"{keys}\r")
        child.expect_exact("\x1b[?2004l")
        return child

    child = start("--name", "talk", "--max-tokens", "6")
    ready(send(child, "Hello 世界"))
    ready(send(child, "\x1b[200~first line\nsecond line\x1b[201~"))
    ready(send(child, "/set max-tokens 900"))
    send(child, "Write a very long story about the sea.").expect(r"[a-z]{2,} [a-z]{2,} [a-z]{2,}")
    child.sendintr()
    ready(child)
    child.kill(signal.SIGKILL)
    child.wait()
    assert said("talk") == ["Hello 世界", "first line\nsecond line", "Write a very long story about the sea."]
    assert 0 < len(Conversation.load("talk").messages[-1].content) < 600
    child = start("--continue", "--max-tokens", "2")
    ready(send(child, "Thanks"))
    send(child, "/stats").expect(r"(\d+) read \((\d+) cached\)")
    assert int(child.match[1]) - int(child.match[2]) < 16
    ready(child).sendeof()
    child.expect(pexpect.EOF)
    assert child.wait() == 0 and len(said("talk")) == 4


def test_outside_a_terminal_each_line_is_a_turn_and_the_history_is_kept():
    first, second = llmkit("chat", "--name", "pipe", *BRIEF, stdin="One\n\nTwo\n").records
    (third,) = llmkit("chat", "--continue", "--json", stdin="Three").records
    assert first["prompt_tokens"] <= second["cached_tokens"] < second["prompt_tokens"] <= third["cached_tokens"]
    assert (third["id"], third["generated_tokens"]) == (3, 3)
    assert stat.S_IMODE(Conversation("pipe").path.stat().st_mode) == 0o600


def test_commands_change_the_saved_conversation():
    Path("memo.txt").write_text("A memo.")
    lines = [
        "/system Be kind.",
        "/file memo.txt",
        "Read it",
        "Oops",
        "/undo",
        "/retry",
        "/set top-p 7",
        "/save kept",
        "/clear",
        "New",
        "/exit",
        "Unread",
    ]
    outcome = llmkit("chat", *BRIEF, stdin="\n".join(lines))
    assert (outcome.code, len(outcome.records)) == (1, 4) and "no value for top-p" in outcome.err
    assert (said("kept"), Conversation.load("kept").system) == (["memo.txt:\nA memo.\n\nRead it"], "Be kind.")
    assert [record["turns"] for record in llmkit("chat", "--list", "--json").records] == [1, 1]


def test_a_conversation_is_exported_and_deleted_with_its_state(home):
    llmkit("chat", "--name", "gone", *BRIEF, stdin="Hello")
    assert llmkit("chat", "--export", "gone").out.startswith("# gone\n\n## User\n\nHello\n\n## Assistant\n")
    assert len(list(home.glob("cache/states/chat-gone.*"))) == 1
    assert llmkit("chat", "--delete", "gone").code == 0
    assert not list(home.glob("**/*gone.[!l]*")) and llmkit("chat", "--continue").fails(2, "no conversation")


def test_no_save_keeps_nothing(home):
    assert len(llmkit("chat", "--no-save", "--system", "A long rule. " * 30, *BRIEF, stdin="Hello").records) == 1
    assert not [path for path in home.rglob("*") if path.is_file()]


def test_format_1_opens(home):
    record = {"format": 1, "name": "old", "model": None, "system": "S", "forgotten": 0, "sampling": {"top_k": 5}}
    record["messages"] = [{"role": "user", "content": "Hi", "tool_calls": [], "answers": None}]
    (home / "conversations").mkdir(parents=True)
    (home / "conversations" / "old.json").write_text(json.dumps(record))
    assert Conversation.load("old") == Conversation("old", None, "S", (Message("user", "Hi"),), 0, {"top_k": 5})
