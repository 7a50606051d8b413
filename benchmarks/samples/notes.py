"""Notes with their authors' tags: programming notes (til), recipes (based.cooking) and an Obsidian vault."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from benchmarks.samples.drawing import at_random, balanced, files
from corpora.clones import Clones

TIL_TAGS = "clojure css elixir git go javascript mac postgres python rails react reason ruby tmux unix vim".split()
RECIPE_TAGS = """beef bread breakfast chicken dessert drink fish french indian italian mexican pasta pork potato rice
    salad sauce soup""".split()


class Note(NamedTuple):
    text: str
    tags: set[str]


class NoteFile(NamedTuple):
    name: Path
    """Within its folder."""
    front_matter: dict[str, Any]
    body: str

    @property
    def tags(self) -> set[str]:
        return {str(tag).lower() for tag in self.front_matter["tags"]}


def programming_notes(clones: Clones, count: int) -> list[Note]:
    """A note's tag is the folder in which its author filed it."""
    groups = []
    for tag in TIL_TAGS:
        paths = files(clones.path("jbranchaud/til"), f"{tag}/*.md")
        notes = (Note(_without_links(path.read_text(encoding="utf-8")), {tag}) for path in paths)
        groups.append(list(filter(_has_usual_length, notes)))
    return balanced(groups, count)


def recipes(clones: Clones, count: int) -> list[Note]:
    """The title becomes a heading, and the credits at the end go."""
    notes = []
    for file in recipe_files(clones):
        body = re.split(r"\n#+ *Contribut", file.body)[0].strip()
        notes.append(Note(_without_links(f"# {file.front_matter['title']}\n\n{body}"), file.tags & set(RECIPE_TAGS)))
    return at_random((note for note in notes if note.tags and _has_usual_length(note)), count)


def recipe_files(clones: Clones) -> list[NoteFile]:
    return _tagged_files(clones.path("LukeSmithxyz/based.cooking") / "content")


def vault_files(clones: Clones) -> list[NoteFile]:
    return _tagged_files(clones.path("lextoumbourou/notes") / "notes/permanent")


def _tagged_files(folder: Path) -> list[NoteFile]:
    """Those with a list of tags in their front matter."""
    tagged = []
    for path in files(folder, "**/*.md"):
        head, _, body = path.read_text(encoding="utf-8").partition("\n---\n")
        try:
            # Hugo allows a tab after a key, and PyYAML does not.
            front_matter = yaml.safe_load(head.replace("\t", " ")) if head.startswith("---\n") else None
        except yaml.YAMLError:
            continue
        if isinstance(front_matter, dict) and isinstance(tags := front_matter.get("tags"), list) and tags:
            tagged.append(NoteFile(path.relative_to(folder), front_matter, body))
    return tagged


def _without_links(text: str) -> str:
    """An image or a link's address often names the tag."""
    return re.sub(r"\[([^\]]*)\]\([^)]*\)", r"\1", re.sub(r"!\[[^\]]*\]\([^)]*\)", "", text)).strip()


def _has_usual_length(note: Note) -> bool:
    return 50 <= len(note.text.split()) <= 400
