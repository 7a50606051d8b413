"""Pairs of what was said and what was meant, from people's transcripts."""

import difflib
import re
from collections.abc import Iterator
from xml.etree import ElementTree

from corpora import ami, earnings
from corpora.clones import Clones

Pair = tuple[str, str]
GIVEN_UP = ("ami_dsfl_15", "ami_dsfl_16", "ami_dsfl_19")  # A slip of the tongue, a stutter and a reparandum.


def plain(text: str) -> list[str]:
    return re.sub(r"[\W_]+", " ", re.sub("['’]", "", text.lower())).split()


def bare(text: str) -> str:
    return " ".join(filter(None, (word.strip('.,?!;:"“”()…-') for word in text.lower().split())))


def calls(clones: Clones) -> Iterator[Pair]:
    """A verbatim sentence, and its words that the editor kept."""
    for call in earnings.TRAINED:
        said = " ".join(earnings.verbatim(clones, call)).split()
        edited = " ".join(earnings.edited(clones, call)).split()
        matcher = difflib.SequenceMatcher(None, list(map(bare, said)), list(map(bare, edited)), autojunk=False)
        gone = {at for tag, start, end, _, _ in matcher.get_opcodes() if tag == "delete" for at in range(start, end)}
        yield from _sentences([(word, at in gone) for at, word in enumerate(said)])


def meetings(clones: Clones) -> Iterator[Pair]:
    """From the disfluency annotations of the AMI Meeting Corpus."""
    folder = ami.folder(clones)
    for path in sorted(folder.glob("disfluency/*.xml")):
        words = ElementTree.parse(folder / "words" / path.name.replace("disfluency", "words")).getroot()
        places = {word.get(f"{ami.NITE}id"): at for at, word in enumerate(words)}
        gone: set[int] = set()
        for part in ElementTree.parse(path).iter("dsfl"):
            if any(f"({kind})" in part[0].get("href", "") for kind in GIVEN_UP):
                for child in part.iter(f"{ami.NITE}child"):
                    ids = ami.ids(child)
                    gone.update(range(places.get(ids[0], 0), places.get(ids[-1], -1) + 1))
        said: list[tuple[str, bool]] = []
        for at, word in enumerate(words):
            if word.tag == "w" and word.get("punc") and said:
                said[-1] = (said[-1][0] + ami.spelt(word), said[-1][1])
            elif word.tag == "w":
                said.append((ami.spelt(word), at in gone))
        yield from _sentences(said) if gone else ()


def _sentences(said: list[tuple[str, bool]]) -> Iterator[Pair]:
    """`said` has each word, and whether it is to go."""
    start = 0
    for end, (word, _) in enumerate(said, 1):
        if word.endswith((".", "?")):
            if 3 < end - start < 70:
                words = said[start:end]
                yield " ".join(word for word, _ in words), " ".join(word for word, is_gone in words if not is_gone)
            start = end
