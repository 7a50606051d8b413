"""Naming the PDFs, Word files and workbooks among the notes. Each is named once, or cron would mail it every time."""

import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress

from llmkit.core.errors import InputError
from llmkit.core.files import state_dir
from llmkit.core.inputs.folders import is_office_file, walk
from llmkit.core.inputs.office.kinds import OFFICE_SUFFIXES
from llmkit.core.notices import first_names, log

FORMAT = 1


def name_skipped_files(roots: Sequence[str], exclude: Sequence[str], *, remember: bool) -> None:
    """An empty file in the cache, named by the hash of a path, says that this one has been named."""
    paths: list[str] = []
    for root in roots:
        if os.path.isdir(root):
            paths += (each.path for each in walk(root, OFFICE_SUFFIXES, exclude) if not isinstance(each, InputError))
        else:
            paths.append(root)
    folder = state_dir("cache") / f"skipped-{FORMAT}"
    marks = {
        path: folder / hashlib.sha256(os.fsencode(os.path.realpath(path))).hexdigest()[:32]
        for path in filter(is_office_file, paths)
    }
    if not (new := [path for path, mark in marks.items() if path in roots or not mark.exists()]):
        return
    log.warning("skipped, since only Markdown can hold tags: %s", first_names(new))
    if remember:
        with suppress(OSError):  # They are then named again.
            folder.mkdir(parents=True, exist_ok=True)
            for path in new:
                marks[path].touch()
