"""Free rewording for grammar, one sentence at a time, so that no sentence can vanish."""

import re

from llmkit.core.engine.engine import Engine
from llmkit.core.jobs.few_shot import FewShot
from llmkit.core.jobs.job import Steps, gather
from llmkit.core.language import lexicon
from llmkit.core.language.sentences import sentences
from llmkit.core.request import Completion
from llmkit.core.sampling import Sampling

_PIECE_TOKENS = 128


def rewrite(engine: Engine, text: str) -> Steps[str]:
    prompt = FewShot.load("rewrite")
    cut = prompt.cutter(engine, most=_PIECE_TOKENS, reply=16, copies=3)
    pieces = (piece for sentence in sentences(text) for piece in cut(sentence))
    return "".join((yield from gather(_reword(engine, prompt, piece) for piece in pieces)))


def _reword(engine: Engine, prompt: FewShot, piece: str) -> Steps[str]:
    if not piece.strip() or re.search(r"[`<\[]|://|\n>", piece):  # Code and markup must survive.
        return piece
    sampling = Sampling(max_tokens=2 * engine.tokenizer.count(piece) + 16, stop=["\n"])
    replies: list[Completion] = yield [prompt.request(" ".join(piece.split()), sampling=sampling)]
    reworded = replies[0].text.strip()
    is_faithful = replies[0].finish_reason in ("stop", "eos") and _says_the_same(piece, reworded)
    return piece.replace(piece.strip(), reworded) if is_faithful else piece


def _says_the_same(original: str, reworded: str) -> bool:
    """A cheap guard against an answer, a translation, and a lost number or negation."""
    before, after = lexicon.keys(original), lexicon.keys(reworded)
    stems = [{word[:3] for word in words if not lexicon.is_function_word(word)} for words in (before, after)]
    return (
        2 * len(stems[0] & stems[1]) >= max(map(len, stems))
        and sorted(re.findall(r"\d+", original)) == sorted(re.findall(r"\d+", reworded))
        and any(map(lexicon.is_negation, before)) == any(map(lexicon.is_negation, after))
        and ("?" in original) <= ("?" in reworded)
    )
