"""Tags by embedding, learnt from the notes that the user has tagged. The vectors are kept in the index."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from llmkit.core.errors import InputError, ModelError
from llmkit.core.jobs.tags.job import Shortlisted, Tagged
from llmkit.core.learning.similarity import Similarity, Vector, is_covered
from llmkit.core.machine.load import LoadWatch
from llmkit.core.machine.probe import probe_machine
from llmkit.core.models.pull import locate
from llmkit.core.native.embedder import Embedder
from llmkit.core.notes.index import Entry, Index
from llmkit.core.notes.note_file import NoteFile
from llmkit.core.notices import Progress, log

if TYPE_CHECKING:
    from llmkit.core.notes.tagger import NoteTagger

_EXAMPLES_A_TAG = 32  # More hardly move a tag's mean, and a first run would wait for them.


class Learner:
    def __init__(self, embedder: Embedder, index: Index) -> None:
        self._embedder, self._index = embedder, index
        self._similarity: Similarity

    @classmethod
    def open(
        cls,
        stack: ExitStack,
        tagger: "NoteTagger",
        index: Index,
        tags: Sequence[str],
        examples: Sequence[tuple[Entry, list[str]]],
        is_late: Callable[[], bool],
    ) -> "Learner | None":
        """None if the embedding model cannot be had."""
        load = LoadWatch()
        try:
            path = locate("minilm", offline=tagger.offline, on_progress=tagger.on_progress).path
        except ModelError as error:
            log.warning("the language model reads every note, which is slower, since %s", error)
            return None
        learner = cls(stack.enter_context(closing(Embedder(path, probe_machine().cores, load))), index)

        def vectors() -> Iterator[tuple[list[str], Vector]]:
            counts: dict[str, int] = {}
            for done, (entry, own) in enumerate(examples, 1):
                if min(counts.get(tag, 0) for tag in own) < _EXAMPLES_A_TAG and not is_late():
                    counts.update({tag: counts.get(tag, 0) + 1 for tag in own})
                    with suppress(InputError):
                        yield own, learner._vector(entry.content, partial(_content, entry))
                tagger.on_progress(Progress("Learning", done, len(examples), "inputs"))

        learner._similarity = Similarity(tags, lambda name: learner._vector(f"#{name}", lambda: name), vectors())
        index.commit()
        return learner

    def judge(self, text: str, content: str, most: int) -> Tagged | Shortlisted | None:
        """The tags if it is sure, a shortlist if it is not, and None for a language that it does not know."""
        if not text or not is_covered(text):
            return None
        ranking = self._similarity.rank(text, self._vector(content, lambda: text), most)
        return Tagged(ranking.tags) if ranking.sure else Shortlisted(text, priors=ranking.priors)

    def _vector(self, key: str, text: Callable[[], str]) -> Vector:
        if not (stored := self._index.vector(key)):
            self._index.put_vector(key, stored := self._embedder.embed(text()).astype("<f2").tobytes())
        return np.frombuffer(stored, "<f2").astype(np.float32)


def _content(entry: Entry) -> str:
    return NoteFile.read(os.fsdecode(entry.path)).content
