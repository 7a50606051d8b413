"""Conversations on disk: one JSON file each, readable only by the user."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from llmkit.core.engine.kv_cache.saved_states import forget_states
from llmkit.core.errors import InputError, UsageError
from llmkit.core.files import read_versioned, state_dir, write_atomically, writing
from llmkit.core.notices import log
from llmkit.core.request import Message, ToolCall

FORMAT = 1


def _new_name() -> str:
    return f"{datetime.now():%Y-%m-%d-%H%M}-{os.urandom(2).hex()}"


@dataclass(frozen=True)
class Conversation:
    name: str = field(default_factory=_new_name)
    model: str | None = None
    system: str | None = None
    messages: tuple[Message, ...] = ()
    forgotten: int = 0
    """How many of the oldest messages have left the model's context."""
    sampling: Mapping[str, Any] = field(default_factory=dict)
    """Only the values that the user chose."""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\w[\w -]{0,59}", self.name):
            raise UsageError(f"'{self.name}' cannot name a conversation; use up to 60 letters, digits, spaces, - and _")

    @property
    def path(self) -> Path:
        return _folder() / f"{self.name}.json"

    @property
    def state_name(self) -> str:
        """For `Session.save_state`."""
        return f"chat-{self.name}"

    @classmethod
    def load(cls, name: str) -> "Conversation":
        path = cls(name).path
        if not path.exists():
            raise UsageError(f"there is no conversation named '{name}'; see llmkit chat --list")
        record = read_versioned(path, FORMAT, "move it away")
        try:
            messages = tuple(map(_message, record["messages"]))
            return cls(name, record["model"], record["system"], messages, record["forgotten"], dict(record["sampling"]))
        except (LookupError, TypeError, ValueError) as error:
            raise InputError(f"{path} is damaged ({error!r}); move it away") from error

    @classmethod
    def all(cls) -> Iterator["Conversation"]:
        """The latest first. One that cannot be read gets a warning."""
        for path in sorted(_folder().glob("*.json"), key=lambda path: -path.stat().st_mtime_ns):
            try:
                yield cls.load(path.stem)
            except (InputError, UsageError) as error:
                log.warning("%s", error)

    def save(self) -> None:
        write_atomically(self.path, json.dumps({"format": FORMAT, **asdict(self)}, indent=1).encode(), private=True)

    def delete(self) -> None:
        with self.held(), writing(self.path):
            forget_states(self.state_name)
            self.path.unlink(missing_ok=True)

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep other processes from writing it, since each would overwrite the other's turns."""
        from llmkit.core.locks import try_lock  # It is slow to import, and listing or exporting needs no lock.

        # Some file systems ignore case, so the lock does too.
        with try_lock([f"chat {self.name.casefold()}".encode()]) as is_held:
            if not is_held:
                raise UsageError(f"the conversation '{self.name}' is open in another chat; close it there")
            yield

    def as_markdown(self) -> str:
        turns = list(self.messages)
        if self.system:
            turns.insert(0, Message("system", self.system))
        return f"# {self.name}\n" + "".join(f"\n## {turn.role.title()}\n\n{turn.content.strip()}\n" for turn in turns)


def _folder() -> Path:
    return state_dir("data") / "conversations"


def _message(record: dict[str, Any]) -> Message:
    calls = tuple(ToolCall(**call) for call in record.get("tool_calls", ()))
    answers = ToolCall(**record["answers"]) if record.get("answers") else None
    if not isinstance(record["content"], str):
        raise TypeError("a message's content is not text")
    return Message(record["role"], record["content"], calls, answers)
