"""One running chat: a session, and the saved conversation that follows it turn by turn."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import replace

import llmkit
from llmkit.cli import output, replies
from llmkit.cli.options import SamplingChoice


class Chat:
    def __init__(self, engine: "llmkit.Engine", *, saves: bool, as_json: bool, think: bool, as_markdown: bool) -> None:
        self.engine = engine
        self.saves = saves
        self.attachments: list[str] = []
        self.tokens_per_second = 0.0
        self._as_json, self._think, self._as_markdown = as_json, think, as_markdown
        self._held = ExitStack()

    def open(self, conversation: "llmkit.Conversation") -> None:
        with ExitStack() as held:
            if self.saves:
                held.enter_context(conversation.held())
            self.close()
            self._held = held.pop_all()
        self.conversation = conversation
        self.session = llmkit.Session(
            self.engine,
            system=conversation.system,
            messages=conversation.messages,
            forgotten=conversation.forgotten,
            forget=True,
        )
        if conversation.messages:
            self.session.restore_state(conversation.state_name)

    def close(self) -> None:
        self._held.close()

    @property
    def sampling(self) -> "llmkit.Sampling":
        return SamplingChoice(**self.conversation.sampling).sampling(llmkit.chat_sampling(self.engine))

    def say(self, text: str) -> None:
        """Ctrl-C ends the reply, which is kept as far as it came, and is then raised."""
        session, before = self.session, self.session.last
        said = "\n\n".join([*self.attachments, text])
        try:
            with closing(session.stream(said, sampling=self.sampling, think=self._think)) as pieces:
                if self._as_json:
                    list(self._timed(pieces))
                else:
                    replies.stream(self._timed(pieces), as_markdown=self._as_markdown)
        finally:
            if session.last and session.last is not before:
                self.attachments = []
                self.save()
                if self._as_json:
                    turn = sum(message.role == "assistant" for message in session.messages)
                    output.write_json({"id": turn, **replies.fields(session.last)})
        if session.last and (error := replies.fault(session.last)):
            raise error

    def save(self) -> None:
        session, model = self.session, self.engine.loaded
        self.conversation = replace(
            self.conversation,
            model=None if not model else str(model.path) if model.source == "file" else model.reference,
            system=session.system,
            messages=session.messages,
            forgotten=session.forgotten,
        )
        if self.saves and (session.messages or self.conversation.path.exists()):
            self.conversation.save()
            session.save_state(self.conversation.state_name)

    def status(self) -> str:
        used, size, model = self.session.tokens_used, self.session.context_size, self.engine.loaded
        speed = f" · {self.tokens_per_second:.1f} tokens/s" if self.tokens_per_second else ""
        return f"{used}/{size} tokens{speed} · {model.name if model else ''}"

    def _timed(self, pieces: Iterator[str]) -> Iterator[str]:
        started = 0.0
        for piece in pieces:
            started = started or time.perf_counter()
            yield piece
        if started and (last := self.session.last) and last.generated_tokens > 2:
            self.tokens_per_second = (last.generated_tokens - 1) / (time.perf_counter() - started)
