"""One instruction, answered by one of a few choices."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from llmkit import prompts
from llmkit.core.engine.engine import Engine
from llmkit.core.errors import UsageError
from llmkit.core.inputs.document import Document
from llmkit.core.jobs.instruction import Run
from llmkit.core.jobs.job import Job, Steps, gather
from llmkit.core.jobs.labels import Labels, normalised
from llmkit.core.language.spelling import capitalised
from llmkit.core.request import Score, ScoreRequest
from llmkit.core.sampling import Sampling


@dataclass(frozen=True)
class Choice:
    text: str
    probability: float
    """Among the choices, whose probabilities add up to 1."""
    probabilities: Mapping[str, float]
    prompt_tokens: int
    cached_tokens: int


class Choose(Job[Choice]):
    def __init__(
        self,
        instruction: str,
        choices: Sequence[str],
        *,
        system: str | None = None,
        raw: bool = False,
        chunk: bool = False,
    ) -> None:
        """With `chunk`, each piece of an input is judged, and the probabilities are averaged by length."""
        self.choices = list(dict.fromkeys(filter(None, map(str.strip, choices))))
        if isinstance(choices, str) or len(self.choices) < 2:
            raise UsageError("there is nothing to choose between; give two or more choices, as in --choices yes,no")
        self._system, self._raw = system, raw
        self._hint = "" if raw else "\n\n" + prompts.load("choices.txt").format(choices=", ".join(self.choices))
        room = Sampling(max_tokens=len(self._hint.encode()) + max(len(choice.encode()) for choice in self.choices))
        self._run = Run(instruction, chunk=chunk, system=system, raw=raw, sampling=room)

    def steps(self, engine: Engine, document: Document) -> Steps[Choice]:
        pieces = self._run.pieces(engine, document.text) if self._run.chunk else [document.text]
        texts = [self._run.prompt(piece) + self._hint for piece in pieces]
        labels = Labels(engine.tokenizer, self.choices, self._spellings)
        results = yield from gather(self._score(text, labels) for text in texts)
        shares = [(scores[0].prompt_tokens, normalised(labels.probabilities(scores))) for scores in results]
        merged = normalised({choice: sum(size * share[choice] for size, share in shares) for choice in self.choices})
        best = max(merged, key=lambda choice: merged[choice])
        cached = sum(scores[0].cached_tokens for scores in results)
        return Choice(best, merged[best], merged, sum(size for size, _ in shares), cached)

    def _spellings(self, choice: str) -> list[str]:
        forms = [choice, capitalised(choice), choice.lower()]
        if self._raw:  # Raw text may or may not end in the space before the choice.
            return [f" {form}" for form in forms] + forms
        return forms

    def _score(self, text: str, labels: Labels) -> Steps[list[Score]]:
        results: list[list[Score]] = yield [
            ScoreRequest(text, labels.continuations, system=self._system, raw=self._raw)
        ]
        return results[0]
