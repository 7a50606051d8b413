"""Judge: the odds that each of some conditions holds of a text.

They depend on that text alone, and never on the other inputs of the run.
"""

import re
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np

from llmkit import prompts
from llmkit.core.engine.engine import Engine
from llmkit.core.jobs.few_shot import piece_tokens
from llmkit.core.jobs.job import Steps, gather
from llmkit.core.jobs.judging.condition import Condition, as_question, reminder
from llmkit.core.jobs.judging.evidence import Evidence, joined
from llmkit.core.language import lexicon
from llmkit.core.language.windows import windows
from llmkit.core.learning.memory import Arrays, digest, remembered
from llmkit.core.request import EmbedRequest, Score, ScoreRequest, Vector

# The log-odds of yes must be this far above their mean on varied texts, as well as above zero.
_LEAD_OVER_VARIED = 0.75
# It counts against a text if its cosine with the condition is not this far above that of the varied texts. A higher
# cosine adds nothing, since texts on a neighbouring subject have one too.
_NEAR_COSINE, _COSINE_WEIGHT = 0.2, 4.0
_UNKNOWN_COSINE = 0.075
# Some of what the model says for varied texts is what it rightly expects, so a ranking takes off only part of it.
_LEAN_SHARE = 0.5
_WINDOW_TOKENS = 4096


@cache
def _words() -> Mapping[str, Any]:
    return tomllib.loads(prompts.load("judge.toml"))


class Judge:
    @classmethod
    def of(
        cls,
        engine: Engine,
        conditions: Sequence[str],
        *,
        lead: str = "",
        several: bool = False,
        system: str | None = None,
    ) -> "Judge":
        """The engine keeps it. `lead` is a question to which each condition is a possible answer, and `several` says
        that more than one of them may be right."""
        key = digest("judge", conditions, lead, several, system)
        return engine.once(key, lambda: cls(engine, conditions, lead, several, system))

    def __init__(self, engine: Engine, conditions: Sequence[str], lead: str, several: bool, system: str | None) -> None:
        self._engine, self._system = engine, system
        asked = list(map(Condition.of, conditions))
        self._signs = np.array([-1.0 if each.is_negated else 1.0 for each in asked])
        form = _words()["one_of_several"] if several else "{}"
        questions = [as_question(form.format(each.words)) for each in asked]
        # What all conditions share goes into the prompt, where it needs no logits.
        if len(questions) == 1 and not lead:
            shared, own, ending = questions[0], [""], ""
        else:
            shared, own, ending = lead.strip(), questions, "\n"
        short = reminder(shared)
        self._before = _examples(form) + ("" if short == shared else f"{shared}\n\n") + "Text:"
        self._after = f"\n{short}{ending}" if short else "\n"
        self._continuations = [
            [*self._encode(question), self._encode(answer)[0]] for question in own for answer in (" yes", " no")
        ]
        longest = max(map(len, self._continuations))
        self._window_tokens = min(_WINDOW_TOKENS, piece_tokens(engine, self._request(""), reply=longest))
        self._questions = [each.question for each in asked]
        self._lean = self._mean_on_varied_texts()

    def odds(self, text: str) -> Steps[Evidence]:
        """The log-odds of each condition. Of a long text, the window that meets a condition best counts."""
        parts = yield from gather(map(self._piece_odds, self._pieces(text)))
        return joined(self._signs * np.max([part.scores for part in parts], axis=0), parts)

    def ranking(self, text: str) -> Steps[Evidence]:
        """Scores that say which of the conditions holds best. Of a long text, all windows count by their length."""
        pieces = self._pieces(text)
        results = yield list(map(self._request, pieces))
        parts = [Evidence(_margins(scores), scores[0].prompt_tokens, scores[0].cached_tokens) for scores in results]
        margins = np.average([part.scores for part in parts], axis=0, weights=list(map(len, pieces)))
        return joined(self._signs * (margins - _LEAN_SHARE * self._lean), parts)

    def _pieces(self, text: str) -> list[str]:
        if len(text.encode()) <= self._window_tokens:
            return [text]
        return [window.text for window in windows(text, self._window_tokens, self._engine.tokenizer.count)]

    def _piece_odds(self, text: str) -> Steps[Evidence]:
        cosines: Vector | float = _UNKNOWN_COSINE
        if self._vectors and not lexicon.is_foreign(text):  # The embedding model reads only English.
            scores, vector = yield [self._request(text), EmbedRequest(text)]
            cosines = self._vectors["conditions"] @ vector - self._vectors["usual_cosines"]
        else:
            (scores,) = yield [self._request(text)]
        thresholds = np.maximum(0, self._lean + _LEAD_OVER_VARIED)
        odds = _margins(scores) - thresholds + _COSINE_WEIGHT * np.minimum(0, cosines - _NEAR_COSINE)
        return Evidence(odds, scores[0].prompt_tokens, scores[0].cached_tokens)

    def _request(self, text: str) -> ScoreRequest:
        return ScoreRequest(
            _words()["instruction"],
            self._continuations,
            system=self._system,
            examples=self._before,
            reply_start=f" {text}{self._after}",
        )

    def _encode(self, text: str) -> list[int]:
        return self._engine.tokenizer.encode(text, continuing=True) if text else []

    def _mean_on_varied_texts(self) -> Vector:
        engine, requests = self._engine, list(map(self._request, _words()["varied_texts"]))

        def measure() -> Arrays:
            results = engine.wait_all([engine.submit(request) for request in requests])
            return {"mean": np.mean(list(map(_margins, results)), axis=0)}

        key = digest("varied", engine.locate().fingerprint, engine.setup.chat_template, requests)
        return remembered(key, measure, use_disk=engine.setup.cache)["mean"]

    @cached_property
    def _vectors(self) -> Arrays | None:
        engine, questions, varied = self._engine, self._questions, _words()["varied_texts"]
        if lexicon.are_foreign(questions) or not (model := engine.optional_embedding_model()):
            return None

        def embed() -> Arrays:
            conditions = np.array(engine.embed(question.rstrip("?") for question in questions))
            return {"conditions": conditions, "usual_cosines": conditions @ np.mean(engine.embed(varied), axis=0)}

        return remembered(
            digest("conditions", model.fingerprint, questions, varied), embed, use_disk=engine.setup.cache
        )


def _examples(form: str) -> str:
    """A word in braces is a possible answer, which is asked about in the given form."""
    written = "".join(
        f"Text: {text}\n" + "".join(f"{question} {answer}\n" for question, answer in pairs) + "\n"
        for text, pairs in _words()["examples"]
    )
    return re.sub(r"\{(\w+)\}", lambda found: as_question(form.format(found[1])), written)


def _margins(scores: Sequence[Score]) -> Vector:
    """The log-odds of yes against no. The scores come in such pairs."""
    last = np.array([score.token_logprobs[-1] for score in scores])
    margins: Vector = last[0::2] - last[1::2]
    return margins
