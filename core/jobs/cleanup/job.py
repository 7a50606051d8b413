"""Cleaning up speech. Rules do what is mechanical; the model only chooses among readings of the input's own words."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from llmkit.core.engine.engine import Engine
from llmkit.core.inputs.document import Document
from llmkit.core.inputs.edits import Edit
from llmkit.core.inputs.passage import Passage
from llmkit.core.jobs.cleanup import corrections, cues, rules
from llmkit.core.jobs.cleanup.corrections import Reading
from llmkit.core.jobs.cleanup.cues import Cue
from llmkit.core.jobs.cleanup.dropping import drop
from llmkit.core.jobs.cleanup.punctuation import punctuate
from llmkit.core.jobs.cleanup.removals import Removal, removals
from llmkit.core.jobs.cleanup.rewrite import rewrite
from llmkit.core.jobs.cleanup.words import Word, changes, words_of
from llmkit.core.jobs.few_shot import FewShot
from llmkit.core.jobs.job import Job, Steps, gather
from llmkit.core.language import lexicon
from llmkit.core.language.language import Language
from llmkit.core.request import Score

_MOST_READINGS = 5
_HOPELESS = 6.0  # A reading this far behind on the rules' evidence is not worth the model's time.
_SCORED_WORDS = 6  # Further after the cue, the model only copies, and the readings score alike.
_OPENING_WORDS = 8
_TELLING_CHARACTERS = 20_000


@dataclass(frozen=True)
class Cleaned:
    text: str
    removed: tuple[Removal, ...] = ()
    edits: tuple[Edit, ...] = field(default=(), repr=False, compare=False)
    """What makes `text` of the input, for `Document.to_bytes`."""


class Cleanup(Job[Cleaned]):
    def __init__(self, *, rewrite: bool = False) -> None:
        """With `rewrite` the model then rewords each sentence freely, and so can get it wrong."""
        self.rewrite = rewrite

    def steps(self, engine: Engine, document: Document) -> Steps[Cleaned]:
        if not document.text.strip():
            return Cleaned("")
        # A table's cells are data more often than speech.
        passages = [passage for passage in document.passages if passage.kind != "row"]
        language = lexicon.detect(document.prose[:_TELLING_CHARACTERS].lower().split())
        results = yield from gather(self._clean(engine, document, passage, language) for passage in passages)
        edits = sorted(edit for own, _ in results for edit in own)
        removed = sorted((removal for _, own in results for removal in own), key=lambda removal: removal.start)
        return Cleaned(document.edited(edits), tuple(removed), tuple(edits))

    def _clean(
        self, engine: Engine, document: Document, passage: Passage, default: Language
    ) -> Steps[tuple[list[Edit], list[Removal]]]:
        said = words_of(passage)
        language = lexicon.detect((word.key for word in said), default)
        words = list(said)
        rules.drop_fillers(words, language)
        groups = yield from gather(_correct(group, language) for group in _sentence_groups(words, language))
        words = [word for group in groups for word in group]
        if passage.kind != "fragment":
            yield from punctuate(engine, words, needs_end=_needs_end(passage), language=language)
        if self.rewrite and passage.kind not in ("heading", "fragment"):
            edits = yield from rewrite(engine, document, passage, said, language)
        else:
            edits = list(changes(passage.text, said))
        return document.place(passage, edits), list(removals(document.text, passage, said))


def _needs_end(passage: Passage) -> bool:
    """A full stop after a link or a command on a line of its own would be copied with it."""
    last = passage.lines[-1]
    return passage.kind in ("paragraph", "speech") and (0, len(last.text)) not in last.literals


def _sentence_groups(words: list[Word], language: Language) -> Iterator[list[Word]]:
    """Each sentence, with those after it that may correct it."""
    start = 0
    for at in range(1, len(words)):
        if words[at - 1].ends_sentence and not cues.opens_with_cue(words[at : at + _OPENING_WORDS], language):
            yield words[start:at]
            start = at
    if words:
        yield words[start:]


def _correct(words: list[Word], language: Language) -> Steps[list[Word]]:
    rules.drop_stutters(words, language)
    at = 0
    while cue := cues.find_cue(words, at, language):
        reading = yield from _best_reading(words, cue, language)
        for start, end in reversed(reading.cuts):
            drop(words, start, end, "correction", language)
        at = (reading.cuts[0][0] if reading.cuts else cue.end) + 1
    rules.drop_stutters(words, language)
    return words


def _best_reading(words: list[Word], cue: Cue, language: Language) -> Steps[Reading]:
    possible = corrections.readings(words, cue, lexicon.grammar(language))
    readings = sorted(possible, key=lambda reading: -reading.prior)[:_MOST_READINGS]
    readings = [reading for reading in readings if reading.prior > readings[0].prior - _HOPELESS]
    if len(readings) == 1:
        return readings[0]
    logprobs = yield from _reading_logprobs(words, cue, readings)
    totals = [r.prior + corrections.MODEL_WEIGHT * logprob for r, logprob in zip(readings, logprobs, strict=True)]
    return readings[totals.index(max(totals))]


def _reading_logprobs(words: list[Word], cue: Cue, readings: list[Reading]) -> Steps[list[float]]:
    first = cues.sentence_start(words, cue.start)
    end = min(len(words), cue.end + _SCORED_WORDS)

    def written(cuts: tuple[tuple[int, int], ...]) -> str:
        kept = [words[at] for at in range(first, end) if not any(start <= at < stop for start, stop in cuts)]
        text = " ".join(word.text[:40] + word.mark for word in kept)
        return text[:1].upper() + text[1:] if words[first].text[:1].isupper() else text

    request = FewShot.load("corrections").score(written(()), [f" {written(reading.cuts)}" for reading in readings])
    scores: list[list[Score]] = yield [request]
    return [score.logprob for score in scores[0]]
