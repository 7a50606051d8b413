"""The line editor of a chat on a terminal."""

from collections.abc import Iterable

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.history import InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings

import llmkit
from llmkit.cli import output
from llmkit.cli.talk.commands import COMMANDS, SETTINGS
from llmkit.cli.talk.state import Chat


class _Completer(Completer):
    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterable[Completion]:
        command, space, rest = document.text_before_cursor.partition(" ")
        if not space and command.startswith("/"):
            return _starting(command, (f"/{name}" for name in COMMANDS))
        if command == "/file":
            return PathCompleter(expanduser=True).get_completions(Document(rest), complete_event)
        return _starting(rest, llmkit.model_names() if command == "/model" else SETTINGS if command == "/set" else ())


def _starting(typed: str, words: Iterable[str]) -> list[Completion]:
    return [Completion(word, -len(typed)) for word in words if word.startswith(typed)]


class Editor:
    def __init__(self, chat: Chat) -> None:
        keys = KeyBindings()
        keys.add("escape", "enter")(lambda event: event.current_buffer.insert_text("\n"))
        said = [message.content for message in chat.session.messages if message.role == "user"]
        self._chat = chat
        self._prompt: PromptSession[str] = PromptSession(
            [("bold", "> ")],
            history=InMemoryHistory(said),
            completer=_Completer(),
            complete_while_typing=False,
            key_bindings=keys,
            prompt_continuation="  ",
            reserve_space_for_menu=0,
        )

    def read(self, draft: str = "") -> str:
        return self._prompt.prompt(default=draft, bottom_toolbar=output.harmless(self._chat.status()))
