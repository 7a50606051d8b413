import json
import os
import signal
import stat
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pexpect
import pytest

from llmkit import Conversation, Engine, InputError, Message
from llmkit.cli.talk import state
from support.command import COMMAND, llmkit
from support.command import start as start_command

BRIEF = ("--max-tokens", 3, "--temperature", 0, "--json")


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
    ready(send(child, "Thanks")).sendeof()
    child.expect(pexpect.EOF)
    child = start("--continue")
    ready(send(child, "Bye"))
    send(child, "/stats").expect(r"(\d+) read \((\d+) cached\)")
    assert int(child.match[1]) - int(child.match[2]) < 16
    ready(child).sendeof()
    child.expect(pexpect.EOF)
    assert child.wait() == 0 and len(said("talk")) == 5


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


def test_of_two_chats_under_one_name_none_loses_a_turn(tiny_model):
    options = ("chat", "--name", "both", "-m", tiny_model, *BRIEF)
    # The second chat's template is a pipe, which holds it between reading the conversation and loading the model.
    os.mkfifo("template")
    with start_command(*options, "--chat-template", "template") as slow, Path("template").open("w") as template:
        quick = llmkit(*options, stdin="Quick")
        template.write("{{ messages[-1].content }}")
        template.close()
        slow.communicate(b"Slow")
    assert quick.fails(2, "open in another chat") and (slow.returncode, said("both")) == (0, ["Slow"])


def test_deleting_removes_what_a_killed_save_left(home):
    program = "import os, llmkit; os.fsync = lambda _: os._exit(9); llmkit.Conversation('torn', system='Secret').save()"
    subprocess.run([sys.executable, "-c", program], check=False)
    (home / "conversations" / ".torn.json.0a0b0c0d.tmp").write_text("Secret")
    assert len(list(home.glob("conversations/*"))) == 2
    assert llmkit("chat", "--delete", "torn").fails(2, "no conversation") and not list(home.glob("conversations/*"))


@pytest.mark.parametrize(
    "change",
    [
        {"forgotten": "1"},
        {"forgotten": -1},
        {"system": 5},
        {"model": []},
        {"messages": {"role": "user"}},
        {"messages": ["Hi"]},
        {"messages": [{"role": 1, "content": "Hi"}]},
        {"messages": [{"role": "assistant", "content": "", "tool_calls": [{"name": "f", "arguments": 1, "id": "a"}]}]},
        {"sampling": {"top_k": "5"}},
        {"sampling": {"stop": [1]}},
        {"sampling": {"heat": 1}},
    ],
)
def test_a_wrong_type_in_a_conversation_is_named(change):
    saved = Conversation("odd")
    saved.save()
    saved.path.write_text(json.dumps(json.loads(saved.path.read_text()) | change))
    with pytest.raises(InputError, match=r"odd\.json is damaged"):
        Conversation.load("odd")


def test_the_context_is_saved_when_the_user_is_away_and_not_after_each_turn(home, tiny_model, monkeypatch):
    monkeypatch.setattr(state, "_IDLE_SECONDS", 0)
    with Engine(tiny_model) as engine:
        chat = state.Chat(engine, ExitStack(), saves=True, as_json=True, think=False, as_markdown=False)
        chat.begin(Conversation("away", sampling={"max_tokens": 2}))
        chat.say("Hello")
        assert said("away") == ["Hello"] and not list(home.glob("cache/states/chat-*"))
        with chat.idle():
            for _ in range(3000):
                time.sleep(0 if list(home.glob("cache/states/chat-*")) else 0.01)
        assert list(home.glob("cache/states/chat-*"))


def test_a_cut_reply_is_marked_and_the_help_is_in_columns():
    outcome = llmkit("chat", "--no-save", "--max-tokens", 2, "--temperature", 0, stdin="Tell a long story.\n/help\n")
    assert "cut at 2 tokens" in outcome.err and "/save [NAME|FILE.md]  save" in outcome.err
