"""The language model's evidence for each choice: how likely it is as the answer, less the model's lean towards it."""

from collections.abc import Callable, Sequence
from itertools import islice

import numpy as np

from llmkit.core.engine.engine import Engine
from llmkit.core.jobs.choices.question import FEW_CHOICES, Prompting, Question, words
from llmkit.core.jobs.job import Steps
from llmkit.core.jobs.judging.evidence import Evidence
from llmkit.core.language.spelling import capitalised
from llmkit.core.learning.calibration import log_softmax
from llmkit.core.learning.memory import Arrays, digest, remembered
from llmkit.core.request import Score, Vector

# Some of what the model says for a neutral text is what it rightly expects, so not all of its lean is taken off.
_LEAN_SHARE, _LEAN_SHARE_AMONG_MANY = 0.6, 0.2
# After their first tokens, so many choices are scored to their end, if they are within this much of the best.
_FINALISTS, _FINALIST_MARGIN = 5, 4.0
_LEAST_LEAD = 1e-6
_Tokens = tuple[int, ...]


class Asker:
    def __init__(self, engine: Engine, question: Question, prompting: Prompting) -> None:
        self.prompting = prompting

        def encode(text: str) -> tuple[int, ...]:
            return tuple(engine.tokenizer.encode(text, continuing=True))

        line_ends = {encode("\n")[0], encode("\n\n")[0], *engine.tokenizer.end_tokens}
        self._spellings = _spelled(question.answers, encode, sorted(line_ends))
        # Models often begin an answer with a capital, or without the one that it was given.
        firsts = [
            {encode(f" {form}")[0] for form in (answer, capitalised(answer), answer.lower())}
            for answer in question.answers
        ]
        self._openings = sorted(set().union(*firsts))
        self._opens = np.array([[token in own for token in self._openings] for own in firsts])
        requests = [prompting.request(text, [[token] for token in self._openings]) for text in words()["neutral_texts"]]

        def measure_lean() -> Arrays:
            results = engine.wait_all([engine.submit(request) for request in requests])
            shares = np.exp(log_softmax(np.array([self._first_logprobs(scores) for scores in results])))
            return {"lean": np.log(shares.mean(axis=0))}

        key = digest("lean", engine.locate().fingerprint, engine.setup.chat_template, requests, self._spellings)
        share = _LEAN_SHARE if len(question.labels) <= FEW_CHOICES else _LEAN_SHARE_AMONG_MANY
        self._lean = share * remembered(key, measure_lean, use_disk=engine.setup.cache)["lean"]

    def evidence(self, text: str, known: Vector) -> Steps[Evidence]:
        """`known` is the other evidence. It helps to pick the finalists, and is not part of the result."""
        (openings,) = yield [self.prompting.request(text, [[token] for token in self._openings])]
        scores = self._first_logprobs(openings) - self._lean
        scores += yield from self._rests(text, scores + known, is_exhaustive=not known.any())
        return Evidence(log_softmax(scores), openings[0].prompt_tokens, openings[0].cached_tokens)

    def _rests(self, text: str, bounds: Vector, *, is_exhaustive: bool) -> Steps[Vector]:
        """The log-probability of what follows each choice's first token.

        That can only lower a choice's score, so one that is far behind is not scored, and gets an estimate that keeps
        it behind. If `is_exhaustive`, the scoring goes on until no other choice could win.
        """
        ranking = np.argsort(-bounds, kind="stable")
        rests = np.zeros(len(bounds))
        scored, count = 0, min(_FINALISTS, int((bounds >= bounds.max() - _FINALIST_MARGIN).sum()))
        if count == 1:
            return rests
        while count > scored:
            if longer := [index for index in ranking[scored:count] if len(self._spellings[index][0]) > 1]:
                spellings = [tokens for index in longer for tokens in self._spellings[index]]
                (wholes,) = yield [self.prompting.request(text, spellings)]
                logprobs = (sum(score.token_logprobs[1:]) for score in wholes)
                for index in longer:
                    rests[index] = np.logaddexp.reduce(list(islice(logprobs, len(self._spellings[index]))))
            scored, best = count, (bounds + rests)[ranking[:count]].max()
            if is_exhaustive:
                count = min(4 * scored, int((bounds > best).sum()))
        others = ranking[scored:]
        rests[others] = np.minimum(np.median(rests[ranking[:scored]]), best - bounds[others] - _LEAST_LEAD)
        return rests

    def _first_logprobs(self, scores: Sequence[Score]) -> Vector:
        logprobs: Vector = np.log(self._opens @ np.exp([score.logprob for score in scores]) + np.finfo(float).tiny)
        return logprobs


def _spelled(answers: Sequence[str], encode: Callable[[str], _Tokens], line_ends: Sequence[int]) -> list[list[_Tokens]]:
    """An answer that begins another, as "web" begins "web design", counts only with the end of its line. Vocabularies
    differ in the token for that."""
    spellings = [encode(f" {answer}") for answer in answers]
    beginnings = {tokens[:length] for tokens in spellings for length in range(1, len(tokens))}
    return [[(*tokens, end) for end in line_ends] if tokens in beginnings else [tokens] for tokens in spellings]
