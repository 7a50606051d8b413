"""What a user's examples teach: a classifier on their embeddings, and whether the language model improves on it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from llmkit.core.engine.engine import Engine
from llmkit.core.jobs.choices.likelihood import Asker
from llmkit.core.jobs.choices.question import Question
from llmkit.core.jobs.choices.verdicts import JudgedChoices
from llmkit.core.jobs.job import gather, run_steps
from llmkit.core.learning.calibration import fit_weights, log_softmax
from llmkit.core.learning.kernel_ridge import KernelRidge
from llmkit.core.learning.memory import Arrays, digest, remembered
from llmkit.core.notices import Progress, log
from llmkit.core.request import Vector

_SURE = 0.9
_USUAL_SHARPNESS, _SHARPNESS_SPREAD = 5.0, 4.0
_TRIAL_EXAMPLES, _TRIAL_CHARACTERS = 40, 2000
_EMBEDDED_AT_ONCE = 256
# The language model is far slower, so it must add this much accuracy, and by more than chance would.
_LEAST_GAIN, _STANDARD_ERRORS = 0.03, 1.5
# Fewer examples than this cannot show a gain, and teach too little to go without the language model.
_ENOUGH_EXAMPLES = 16


@dataclass(frozen=True)
class Lesson:
    classifier: KernelRidge
    sharpness: float
    """What turns the classifier's scores into logits."""
    accuracy: float
    mix: "Vector | None"
    """The weights of the classifier's logits and of the language model's evidence, if that is to be asked."""

    def logits(self, vector: Vector) -> Vector:
        logits: Vector = self.sharpness * self.classifier.scores(vector)
        return logits


def is_unsure(logits: Vector) -> Vector:
    unsure: Vector = log_softmax(logits).max(axis=-1) < math.log(_SURE)
    return unsure


def learn(
    engine: Engine,
    question: Question,
    examples: Sequence[tuple[str, str]],
    asker: Callable[[], Asker | JudgedChoices],
    *,
    multilingual: bool,
) -> Lesson:
    """`asker` is called only if the language model is worth a trial, since it has to be loaded."""
    index_of = {label: index for index, label in enumerate(question.labels)}
    texts, labels = [text for text, _ in examples], np.array([index_of[label] for _, label in examples])
    model = engine.locate_embedding_model(multilingual=multilingual)
    key = digest("classifier", model.fingerprint, question.meanings, texts, labels.tolist())
    learnt = remembered(key, lambda: _fit(engine, question, texts, labels, multilingual), use_disk=engine.setup.cache)
    classifier, sharpness = KernelRidge(learnt["landmarks"], learnt["weights"]), float(learnt["sharpness"])
    logits = sharpness * learnt["left_out"]
    is_right, unsure = logits.argmax(axis=1) == labels, np.flatnonzero(is_unsure(logits))
    alone = Lesson(classifier, sharpness, float(is_right.mean()), None)
    is_too_few = len(labels) < _ENOUGH_EXAMPLES or len(set(labels)) < len(question.labels)
    if not is_too_few and (~is_right[unsure]).sum() < max(_LEAST_GAIN * len(labels), _STANDARD_ERRORS**2):
        return alone  # Even if the language model put all of these right, that would not be enough.

    rows = np.random.default_rng(0).permutation(unsure)[:_TRIAL_EXAMPLES]
    trial = remembered(
        digest(
            "trial", question.suits_the_judge, key, engine.locate().fingerprint, engine.setup.chat_template, question
        ),
        lambda: _ask(engine, asker(), [texts[row] for row in rows], logits[rows]),
        use_disk=engine.setup.cache,
    )
    both = np.stack([logits[rows], trial["evidence"]], axis=-1)
    mix = np.maximum(0, fit_weights(both, labels[rows], usual=np.ones(2), spread=np.full(2, 0.5)))
    changes = ((both @ mix).argmax(axis=1) == labels[rows]).astype(int) - is_right[rows]
    gain = changes.sum() / max(1, len(rows)) * len(unsure) / len(labels)
    helps = gain >= _LEAST_GAIN and changes.sum() >= _STANDARD_ERRORS * math.sqrt(np.count_nonzero(changes))
    if helps or (is_too_few and gain >= 0):
        share = 100 * len(unsure) / len(labels)
        log.info("the language model is asked too, which is slower, about the unsure %d%% or so of the records", share)
        return Lesson(classifier, sharpness, min(1.0, alone.accuracy + float(gain)), mix)
    return alone


def _fit(engine: Engine, question: Question, texts: list[str], labels: Vector, multilingual: bool) -> Arrays:
    """The words of each choice are one more example of it, and the only one of a choice that was given none."""
    texts, count = [*texts, *question.meanings], len(question.labels)
    vectors: list[Vector] = []
    for start in range(0, len(texts), _EMBEDDED_AT_ONCE):
        vectors += engine.embed(texts[start : start + _EMBEDDED_AT_ONCE], multilingual=multilingual)
        engine.on_progress(Progress("Learning", len(vectors), len(texts), "inputs"))
    classifier, left_out = KernelRidge.fit(np.array(vectors), np.append(labels, np.arange(count)), count)
    left_out = left_out[: len(labels)]
    (sharpness,) = fit_weights(left_out[..., None], labels, np.array([_USUAL_SHARPNESS]), np.array([_SHARPNESS_SPREAD]))
    # With a handful of examples, leaving one out can make its label look least likely. That must not turn the scores.
    sharpness = np.array(max(1.0, sharpness))
    return {
        "landmarks": classifier.landmarks,
        "weights": classifier.weights,
        "sharpness": sharpness,
        "left_out": left_out,
    }


def _ask(engine: Engine, asker: Asker | JudgedChoices, texts: list[str], logits: Vector) -> Arrays:
    steps = (asker.evidence(text[:_TRIAL_CHARACTERS], known) for text, known in zip(texts, logits, strict=True))
    return {"evidence": np.array([each.scores for each in run_steps(engine, gather(steps))]).reshape(logits.shape)}
