"""`tags --vocab` and `tags --write`."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import yaml

import llmkit
from benchmarks.quality.benchmark import Benchmark, Trial
from benchmarks.quality.figures import Figures, ratio, share
from benchmarks.samples import notes
from benchmarks.samples.notes import RECIPE_TAGS, TIL_TAGS, Note, NoteFile
from corpora.clones import Clones

_FOLDS = 5
ReadFolder = Callable[[Clones], list[NoteFile]]


class Hidden(NamedTuple):
    fold: int
    """The notes of one fold lose their tags together."""
    file: NoteFile


def _first_tag(vocabulary: list[str], trial: Trial, rows: Sequence[Note]) -> Figures:
    results = trial.results(llmkit.Tags(vocabulary), (row.text for row in rows))
    return _right_tags([result.tags[0] if result and result.tags else None for result in results], rows)


def _first_tag_plainly(vocabulary: list[str], trial: Trial, rows: Sequence[Note]) -> Figures:
    answers = trial.plain_answers("Which tag fits this note best?", {"enum": vocabulary}, (row.text for row in rows))
    return _right_tags(answers, rows)


def _right_tags(tags: Sequence[object], rows: Sequence[Note]) -> Figures:
    return {"first tag right": share(tag in row.tags for tag, row in zip(tags, rows, strict=True))}


def _every_fifth(read: ReadFolder, clones: Clones, count: int) -> list[Hidden]:
    """Once those are used up, the next of the five ways to take every fifth note follows."""
    files = read(clones)
    return [Hidden(fold, file) for fold in range(_FOLDS) for file in files[fold::_FOLDS]][:count]


def _write(read: ReadFolder, trial: Trial, rows: Sequence[Hidden]) -> Figures:
    files, written = read(trial.clones), {}
    for fold in sorted({row.fold for row in rows}):
        written.update(_tag_a_copy(trial.engine, files, {row.file.name for row in rows if row.fold == fold}))
    marks = [[tag.lower() in row.file.tags for tag in written.get(row.file.name, ())] for row in rows]
    return {
        "written tags that are the author's": ratio((sum(mark), len(mark)) for mark in marks),
        "notes that get one": share(map(bool, marks)),
    }


def _tag_a_copy(engine: llmkit.Engine, files: list[NoteFile], hidden: Collection[Path]) -> dict[Path, tuple[str, ...]]:
    """The tags that were written on each note, in a copy of the folder in which the hidden notes have none."""
    with TemporaryDirectory() as folder:
        for file in files:
            kept = {key: value for key, value in file.front_matter.items() if key != "tags" or file.name not in hidden}
            head = yaml.safe_dump(kept, allow_unicode=True, sort_keys=False) if kept else ""
            path = folder / file.name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"---\n{head}---\n{file.body}", encoding="utf-8")
        results = llmkit.NoteTagger().tag(engine, folder)
        return {Path(result.path).relative_to(folder): result.changes for result in results if result.changes}


BENCHMARKS: list[Benchmark[Any]] = [
    Benchmark(
        "tags-vocab-notes",
        "`tags --vocab`",
        "programming notes (til)",
        sample=notes.programming_notes,
        rows=16,
        measure=partial(_first_tag, TIL_TAGS),
        plain=partial(_first_tag_plainly, TIL_TAGS),
    ),
    Benchmark(
        "tags-vocab-recipes",
        "`tags --vocab`",
        "recipes (based.cooking)",
        sample=notes.recipes,
        rows=12,
        measure=partial(_first_tag, RECIPE_TAGS),
        plain=partial(_first_tag_plainly, RECIPE_TAGS),
    ),
    Benchmark(
        "tags-write-vault",
        "`tags --write`",
        "notes with hidden tags in an Obsidian vault (lextoumbourou/notes)",
        sample=partial(_every_fifth, notes.vault_files),
        rows=53,
        measure=partial(_write, notes.vault_files),
    ),
    Benchmark(
        "tags-write-recipes",
        "`tags --write`",
        "notes with hidden tags in a site of recipes (based.cooking)",
        sample=partial(_every_fifth, notes.recipe_files),
        rows=70,
        measure=partial(_write, notes.recipe_files),
    ),
]
