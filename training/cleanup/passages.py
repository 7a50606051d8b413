"""The punctuated texts from which the tagger learns, and from which corrections are made up."""

import html
import json
import random
import re
from collections.abc import Iterator

from corpora import earnings
from corpora.clones import Clones
from training.tasks.documents import LABELS, mail_file

Label = tuple[str, str, str | None]
"""A word's key, the mark after it, and its case, which is None at the start of a sentence."""

KEPT_BACK = 50
"""One passage in so many is kept from the tagger, for weighing it against the language model."""
_REQUEST_FILES = ("0[0-24]?", "10[0-35-9]", "12?")  # Those that corpora/sources.toml checks out.
_HESITATION = re.compile(r",? \b(?:u[hm]+|er|ah|hmm)\b,?|,? you know,| \w+-(?= )", re.IGNORECASE)
_REPEAT = re.compile(r"\b([\w']+(?: [\w']+){0,2})(?:,? \1\b)+", re.IGNORECASE)


def punctuated(clones: Clones) -> dict[str, list[str]]:
    """For each source, its passages with marks and capitals."""
    return {
        "podcasts": list(_podcasts(clones)),
        "calls": list(map(_fluent, earnings.turns_of_other_calls(clones))),
        "requests": list(_requests(clones)),
        "questions": _in_runs([row["original"] for row in questions(clones)], most=1),
        "mail": _in_runs(_mail(clones), most=4),
    }


def _podcasts(clones: Clones) -> Iterator[str]:
    for path in sorted(clones.path("thechangelog/transcripts").glob("*/*.md")):
        for line in html.unescape(path.read_text(encoding="utf-8")).splitlines():
            line = re.sub(r"^\*\*.*?\*\*|\\\[.*?\\\]|\]\(.*?\)|[*_\[\"“”]", "", line)
            line = re.sub(r"(?:\.\.\.|…) (?=[A-Z])(?!I\b)", ". ", line)
            if line := re.sub(r"\.\.\. |… |; |: | - |-- ", ", ", line).strip():
                yield line


def _requests(clones: Clones) -> Iterator[str]:
    folder = clones.path("google-research-datasets/dstc8-schema-guided-dialogue") / "train"
    for path in sorted(path for pattern in _REQUEST_FILES for path in folder.glob(f"dialogues_{pattern}.json")):
        for dialogue in json.loads(path.read_bytes()):
            said = [turn["utterance"] for turn in dialogue["turns"] if re.fullmatch(r"[A-Z].*[.?!]", turn["utterance"])]
            yield from _in_runs(said, most=3)


def questions(clones: Clones) -> list[dict[str, str]]:
    """The training rows of Disfl-QA, each with its `original` and its `disfluent` form."""
    return list(json.loads((clones.path("google-research-datasets/Disfl-QA") / "train.json").read_bytes()).values())


def memos() -> list[str]:
    """The model-written sentences beside the weights of `extract-tasks`, which are nearer to what people dictate."""
    files = [LABELS / name for name in ("notes.tsv", "remarks.tsv")]
    sentences = [line.partition("\t")[2] for path in files for line in path.read_text(encoding="utf-8").splitlines()]
    return _in_runs([each for each in sentences if re.fullmatch(r"[A-Z].*[.?!]", each)], most=4)


def _mail(clones: Clones) -> list[str]:
    lines = mail_file(clones).read_text(encoding="utf-8", errors="replace").splitlines()
    return [text for line in lines if re.fullmatch(r"[A-Z].*[.?!]", text := line.partition("\t")[2].strip())]


def _fluent(turn: str) -> str:
    return _REPEAT.sub(r"\1", _HESITATION.sub("", f" {turn}")).strip()


def _in_runs(sentences: list[str], most: int) -> list[str]:
    """A few at a time, as they would be dictated."""
    choose, runs = random.Random(len(sentences)).randint, []
    while sentences:
        length = choose(1, most)
        runs.append(" ".join(sentences[:length]))
        sentences = sentences[length:]
    return runs


def labelled(text: str) -> list[Label]:
    words: list[Label] = []
    opens = True
    for token in text.replace("’", "'").split():
        if not (word := token.strip('.,?!;:"“”()…-')):
            continue
        trail = token[token.index(word) + len(word) :]
        is_title = word.lower() in ("mr", "mrs", "ms", "dr", "st")
        mark = "?" if "?" in trail else "." if re.search("[.!]", trail) and not is_title else "," * ("," in trail)
        case = "upper" if word.isupper() and len(word) > 1 else "capital" if word[0].isupper() else "lower"
        words.append((word.lower(), mark, None if opens else case))
        opens = mark in (".", "?")
    return words
