"""Free rewording for grammar, one sentence at a time, so that no sentence can vanish."""

import re

from llmkit.core.engine.engine import Engine
from llmkit.core.inputs.document import Document
from llmkit.core.inputs.edits import Edit, edited_part
from llmkit.core.inputs.passage import Passage
from llmkit.core.jobs.cleanup.words import Word, changes, sentences_of, standing
from llmkit.core.jobs.few_shot import FewShot
from llmkit.core.jobs.job import Steps, gather
from llmkit.core.language import lexicon
from llmkit.core.language.language import Grammar, Language
from llmkit.core.language.sentences import sentences
from llmkit.core.language.spelling import keys
from llmkit.core.request import Completion
from llmkit.core.sampling import Sampling

_PIECE_TOKENS = 128


def rewrite(
    engine: Engine, document: Document, passage: Passage, words: list[Word], language: Language
) -> Steps[list[Edit]]:
    """The passage's edits: a new wording for each sentence that can take one, and the cleaning of the others."""
    parts = yield from gather(
        _sentence_edits(engine, document, passage, each, language) for each in sentences_of(list(standing(words)))
    )
    return [edit for part in parts for edit in part]


def _sentence_edits(
    engine: Engine, document: Document, passage: Passage, words: list[Word], language: Language
) -> Steps[list[Edit]]:
    edits = list(changes(passage.text, words))
    start, end = words[0].outer[0], words[-1].outer[1]
    if not document.is_plain(passage, start, end):  # Code, emphasis and cues must keep their words.
        return edits
    if any(word.is_fixed or word.ends_line or word.replaced == "command" for word in words):  # The user chose these.
        return edits
    cleaned = " ".join(edited_part(passage.text, start, end, edits).split())
    text = yield from _rewrite(engine, cleaned, language)
    return edits if text == cleaned else [Edit(start, end, text)]


def _rewrite(engine: Engine, text: str, language: Language) -> Steps[str]:
    prompt, grammar = FewShot.load("rewrite"), lexicon.grammar(language)
    cut = prompt.cutter(engine, most=_PIECE_TOKENS, reply=16, copies=3)
    pieces = (piece for sentence in sentences(text) for piece in cut(sentence))
    results = yield from gather(_reword(engine, prompt, piece, grammar) for piece in pieces)
    return "".join(results)


def _reword(engine: Engine, prompt: FewShot, piece: str, grammar: Grammar) -> Steps[str]:
    if not piece.strip():
        return piece
    sampling = Sampling(max_tokens=2 * engine.tokenizer.count(piece) + 16, stop=["\n"])
    replies: list[Completion] = yield [prompt.request(" ".join(piece.split()), sampling=sampling)]
    reworded = replies[0].text.strip()
    is_faithful = replies[0].finish_reason in ("stop", "eos") and _says_the_same(piece, reworded, grammar)
    return piece.replace(piece.strip(), reworded) if is_faithful else piece


def _says_the_same(original: str, reworded: str, grammar: Grammar) -> bool:
    """A cheap guard against an answer, a translation, and a lost number or negation."""
    if "?" in original and "?" not in reworded:
        return False
    if sorted(re.findall(r"\d+", original)) != sorted(re.findall(r"\d+", reworded)):
        return False
    if any(map(grammar.is_negation, keys(original))) != any(map(grammar.is_negation, keys(reworded))):
        return False
    before, after = _content(original, grammar), _content(reworded, grammar)
    return 2 * len(before & after) >= max(len(before), len(after))


def _content(text: str, grammar: Grammar) -> set[str]:
    """The beginnings of its content words, so that a mended ending makes no difference."""
    return {key[:3] for key in keys(text) if not grammar.is_function_word(key)}
