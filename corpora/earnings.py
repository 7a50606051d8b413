"""Earnings-21 and Earnings-22: companies' calls, which Rev.com transcribed verbatim. Ten were also edited."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from corpora.clones import Clones

# Of the ten edited calls, these five set weights. The others are scored.
TRAINED = ("4469088", "4470684", "4474506", "4481952", "4483937")
_REPOSITORY = "revdotcom/speech-datasets"
_EDITED = "earnings22/subset10/nonverbatim_transcripts/nlp_references"


def edited_calls(clones: Clones) -> list[str]:
    return sorted(path.stem for path in (clones.path(_REPOSITORY) / _EDITED).glob("*.nlp"))


def verbatim(clones: Clones, call: str) -> list[str]:
    return list(_turns(clones.path(_REPOSITORY) / f"earnings22/transcripts/nlp_references/{call}.nlp"))


def edited(clones: Clones, call: str) -> list[str]:
    return list(_turns(clones.path(_REPOSITORY) / _EDITED / f"{call}.nlp"))


def turns_of_other_calls(clones: Clones) -> Iterator[str]:
    """Of the calls that have no edited transcript."""
    left_out = edited_calls(clones)
    for path in sorted(clones.path(_REPOSITORY).glob("earnings2?/transcripts/nlp_references/*.nlp")):
        if path.stem not in left_out:
            yield from _turns(path)


def _turns(path: Path) -> Iterator[str]:
    header, *lines = (line.split("|") for line in path.read_text(encoding="utf-8").splitlines())
    mark = header.index("punctuation")
    for _, words in groupby(lines, key=lambda fields: fields[1]):
        yield " ".join(fields[0] + fields[mark] for fields in words if not fields[0].startswith("<"))
