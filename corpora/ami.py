"""The AMI Meeting Corpus: role-played design meetings, whose annotators linked each action of a summary to the talk."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element, parse

from corpora.clones import Clones

NITE = "{http://nite.sourceforge.net/}"
# These eight are scored, and so set no weight.
SCORED = ("ES2012c", "ES2014a", "ES2016c", "IS1001a", "IS1003c", "IS1009a", "TS3006c", "TS3008a")

Span = tuple[int, int]


@dataclass(frozen=True)
class Meeting:
    name: str
    text: str
    """A line for each turn."""
    actions: list[list[Span]]
    """For each action of the summary, the utterances that state it."""


def folder(clones: Clones) -> Path:
    return clones.path("Hasetomo2142/ami-corpus-preprocessing") / "ami_public_manual_1.6.2"


def names(clones: Clones) -> list[str]:
    """Those of the meetings that have a summary."""
    return sorted(path.name.partition(".")[0] for path in folder(clones).glob("extractive/*.summlink.xml"))


def meeting(clones: Clones, name: str) -> Meeting:
    root = folder(clones)
    summary = parse(root / "abstractive" / f"{name}.abssumm.xml")
    linked: dict[str, list[Span]] = {each.attrib[f"{NITE}id"]: [] for each in summary.iterfind("actions/sentence")}
    text, spans = _transcript(root, name)
    for link in parse(root / "extractive" / f"{name}.summlink.xml").getroot():
        ends = {pointer.get("role"): ids(pointer)[0] for pointer in link}
        if ends.get("abstractive") in linked and ends.get("extractive") in spans:
            linked[ends["abstractive"]].append(spans[ends["extractive"]])
    return Meeting(name, text, [each for each in linked.values() if each])


def ids(pointer: Element) -> list[str]:
    """The first and the last of the elements that it points to."""
    return re.findall(r"id\((.+?)\)", pointer.attrib["href"])


def spelt(word: Element) -> str:
    """The corpus writes "TV" as "T_V_", and marks a word that was broken off."""
    return (word.text or "").replace("_", "") + ("-" if word.get("trunc") else "")


def _transcript(root: Path, name: str) -> tuple[str, dict[str, Span]]:
    """The text, and the span of each utterance by its id."""
    text, spans, last_speaker = "", {}, None
    for _, speaker, act_id, said in sorted(_utterances(root, name)):
        text += " " if speaker == last_speaker else f"\n{speaker}: "
        spans[act_id] = (len(text) - 1, len(text) - 1 + len(said))
        text, last_speaker = text + said, speaker
    return text[1:], spans


def _utterances(root: Path, name: str) -> Iterator[tuple[float, str, str, str]]:
    """The time, speaker, id and text of each."""
    for path in root.glob(f"dialogueActs/{name}.?.dialog-act.xml"):
        speaker = path.name.split(".")[1]
        words = list(parse(root / "words" / f"{name}.{speaker}.words.xml").getroot())
        places = {word.get(f"{NITE}id"): place for place, word in enumerate(words)}
        for act in parse(path).getroot():
            ends = ids(act[-1])
            if said := [word for word in words[places[ends[0]] : places[ends[-1]] + 1] if word.tag == "w"]:
                text = "".join(("" if word.get("punc") else " ") + spelt(word) for word in said)
                yield float(said[0].get("starttime", 0)), speaker, act.attrib[f"{NITE}id"], text.strip()
