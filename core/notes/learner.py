"""Choosing tags by embedding, learnt from the notes that the user has tagged."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial

import numpy as np

from llmkit.core.errors import InputError
from llmkit.core.jobs.tags.job import Shortlisted, Tagged
from llmkit.core.language import tag_names
from llmkit.core.learning.centroids import Centroids
from llmkit.core.learning.embeddings import Embeddings, is_supported_language
from llmkit.core.notes.folder_tags import Example
from llmkit.core.notes.index import tag_vector_key
from llmkit.core.notes.note_cache import NoteCache
from llmkit.core.notices import OnProgress, Progress
from llmkit.core.request import Vector

# A tag's score is a cosine similarity, plus a little where the note names it. docs/quality.md has what these achieve.
_MENTION_WEIGHT = 0.1
_NO_TAG_FITS_BELOW = 0.17
_SURE_SCORE = 0.27
_SURE_MARGIN = 0.03
_SHARE_OF_BEST_SCORE = 0.9
_SHORTLIST_TAGS = 8
_LOG_ODDS_PER_SCORE = 10
_MAX_EXAMPLES_PER_TAG = 32  # More hardly move a tag's centroid, and a first run would wait for them.


class Learner:
    def __init__(
        self, embeddings: Embeddings, tags: Sequence[str], examples: Iterable[tuple[Sequence[str], Vector]]
    ) -> None:
        """Each example is the tags that the user gave a note, and the note's vector."""
        self._embeddings = embeddings
        self._tags = tags
        self._mentions = tag_names.Mentions(tags)
        self._centroids = Centroids([self._name_vector(tag) for tag in tags], self._labelled(examples))

    def choose(self, text: str, content_hash: str, max_tags: int) -> Tagged | Shortlisted | None:
        """The tags if it is sure, a shortlist if it is not, and None for a language that it does not know."""
        if not is_supported_language(text):
            return None
        vector = self._embeddings.vector(content_hash, lambda: text)
        scores = self._centroids.similarities(vector) + _MENTION_WEIGHT * np.log1p(self._mentions.count(text))
        ranked = np.argsort(-scores, kind="stable")[: max(max_tags, _SHORTLIST_TAGS)]
        best = scores[ranked[0]]
        runner_up = scores[ranked[1]] if len(ranked) > 1 else -1
        if best < _NO_TAG_FITS_BELOW:
            return Tagged()
        if best >= _SURE_SCORE and best - runner_up >= _SURE_MARGIN:
            threshold = max(_SHARE_OF_BEST_SCORE * best, _SURE_SCORE)
            return Tagged(tuple(self._tags[label] for label in ranked[:max_tags] if scores[label] >= threshold))
        priors = {self._tags[label]: float(scores[label] - best) * _LOG_ODDS_PER_SCORE for label in ranked}
        return Shortlisted(text, priors=priors)

    def _name_vector(self, tag: str) -> Vector:
        name = tag_names.spoken(tag)
        return self._embeddings.vector(tag_vector_key(name), lambda: name)

    def _labelled(self, examples: Iterable[tuple[Sequence[str], Vector]]) -> Iterator[tuple[set[int], Vector]]:
        labels = {tag_names.identity(tag): label for label, tag in enumerate(self._tags)}
        for tags, vector in examples:
            identities = {tag_names.identity(tag) for tag in tags}
            yield {labels[identity] for identity in identities if identity in labels}, vector


def example_vectors(
    examples: Sequence[Example],
    embeddings: Embeddings,
    notes: NoteCache,
    is_out_of_time: Callable[[], bool],
    on_progress: OnProgress,
) -> Iterator[tuple[Sequence[str], Vector]]:
    """The tags and the vector of each example that is worth embedding. One that cannot be read is left out."""

    def read_content(key: bytes) -> str:
        return notes.read(os.fsdecode(key), key).note.content

    counts: Counter[str] = Counter()
    for done, example in enumerate(examples, 1):
        is_needed = any(counts[tag] < _MAX_EXAMPLES_PER_TAG for tag in example.tags)
        if is_needed and not is_out_of_time():
            counts.update(example.tags)
            entry = example.entry
            with suppress(InputError):
                yield example.tags, embeddings.vector(entry.content_hash, partial(read_content, entry.key))
        on_progress(Progress("Learning", done, len(examples), "inputs"))
