"""The rules of the apps that keep notes: which files are notes, and what a tag may look like."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from unicodedata import normalize

if TYPE_CHECKING:  # A run with nothing new asks what is a note, and must not load the parsers for that.
    from llmkit.core.inputs.front_matter.note import App

_TEMPLATE_SETTINGS = {"templates.json": "folder", "plugins/templater-obsidian/data.json": "templates_folder"}
_SPELT_OUT = {
    r"(?<=\w)\+\+": "pp",
    r"(?<=\w)\+": "-plus",
    r"(?<=\w)#": "-sharp",
    r"^\.(?=\w)": "dot",
    "&": "-and-",
    "['’]": "",
}
NOT_IN_TAG = r"""\s\u2000-\u206f\u2e00-\u2e7f!"#$%&'()*+,.:;<=>?@^`{|}~\[\]\\"""
"""The characters that end a tag in Obsidian."""
_NOT_IN_OBSIDIAN_TAG = re.compile(f"[{NOT_IN_TAG}-]+")


@dataclass(frozen=True)
class Vault:
    """An Obsidian vault, a Logseq graph, or a folder that no app keeps."""

    app: "App | None" = None
    skipped_folders: tuple[str, ...] = ()

    root: str = ""
    excluded: tuple[re.Pattern[str], ...] = ()
    """Obsidian's "Excluded files", for paths from the `root` on."""

    def is_excluded(self, path: str) -> bool:
        inside = normalize("NFC", path.removeprefix(self.root).replace(os.sep, "/"))
        return any(pattern.search(inside) for pattern in self.excluded)

    def is_note(self, path: str) -> bool:
        """A tag in a template would spread to every note that is made from it. A drawing holds no prose."""
        return not path.startswith(self.skipped_folders) and not path.endswith(".excalidraw.md")


class Vaults:
    def __init__(self) -> None:
        self._by_folder: dict[Path, Vault] = {}

    def holding(self, path: str | Path) -> Vault:
        """`path` is absolute."""
        path = Path(path)
        folder = path.parent
        if folder == path:
            return Vault()
        if folder not in self._by_folder:
            self._by_folder[folder] = _vault_at(folder) or self.holding(folder)
        return self._by_folder[folder]

    def may_tag(self, path: str) -> bool:
        vault = self.holding(path)
        return vault.is_note(path) and not vault.is_excluded(path)


def spelt_for(app: "App | None", tag: str) -> str | None:
    """The tag as the app accepts it: `c++` is `cpp` in Obsidian. None if it has no such form, as a number has not."""
    if app != "obsidian":
        return tag
    valid = tag
    for sign, word in _SPELT_OUT.items():
        valid = re.sub(sign, word, valid)
    if _NOT_IN_OBSIDIAN_TAG.search(valid.replace("-", "")) or valid != tag:
        valid = _NOT_IN_OBSIDIAN_TAG.sub("-", valid).strip("-")
    return valid if valid and not valid.isdecimal() else None


def _vault_at(folder: Path) -> Vault | None:
    # Logseq comes first, since front matter above a page's properties would hide them from it.
    if os.path.isfile(folder / "logseq" / "config.edn"):
        return Vault("logseq", (os.path.join(folder, "logseq", ""),))
    if not os.path.isdir(folder / ".obsidian"):
        return None
    templates = []
    for name, key in _TEMPLATE_SETTINGS.items():
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            if chosen := json.loads((folder / ".obsidian" / name).read_bytes())[key].strip("/"):
                templates.append(os.path.join(folder / chosen, ""))
    return Vault("obsidian", tuple(templates), os.path.join(folder, ""), tuple(_excluded(folder)))


def _excluded(folder: Path) -> Iterator[re.Pattern[str]]:
    """A filter is the start of a path, or a regular expression between slashes. Obsidian passes over a broken one."""
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        for each in json.loads((folder / ".obsidian" / "app.json").read_bytes())["userIgnoreFilters"]:
            text = normalize("NFC", each.strip())
            is_pattern = len(text) > 2 and text[0] == text[-1] == "/"
            with suppress(re.error):
                if text:
                    yield re.compile(text[1:-1] if is_pattern else f"^{re.escape(text)}", re.IGNORECASE)
