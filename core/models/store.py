"""The record of which models have been pulled: one small JSON file each, written only once the model is whole."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from llmkit.core.errors import ModelError
from llmkit.core.files import state_dir, write_atomically
from llmkit.core.models.reference import HubReference

FORMAT = 1
_SAMPLES, _SAMPLE_BYTES = 256, 16384


@dataclass(frozen=True)
class ModelFile:
    path: Path
    bytes: int
    sha256: str | None
    """None for another program's file that has not been read."""

    @classmethod
    def measure(cls, path: Path) -> "ModelFile":
        with path.open("rb") as file:
            return cls(path, path.stat().st_size, hashlib.file_digest(file, "sha256").hexdigest())


@dataclass(frozen=True)
class StoredModel:
    name: str
    repo: str | None
    quant: str | None
    files: Sequence[ModelFile]
    """More than one if the model is in shards."""
    source: str = "llmkit"
    """Who owns the files: llmkit, or "file", "ollama" or "lm-studio", whose files are never changed."""

    @property
    def fingerprint(self) -> str:
        """Tells two models apart in a moment, wherever they lie: a hash of each file's size and of samples of it."""
        digest = hashlib.sha256()
        for file in self.files:
            with file.path.open("rb") as content:
                for offset in range(0, file.bytes, file.bytes // _SAMPLES + 1):
                    content.seek(offset)
                    digest.update(b"%d %s" % (file.bytes, content.read(_SAMPLE_BYTES)))
        return digest.hexdigest()

    @property
    def reference(self) -> str:
        """What names exactly this model."""
        return f"{self.name}:{self.quant}" if self.quant else self.name

    @property
    def path(self) -> Path:
        return self.files[0].path

    @property
    def bytes(self) -> int:
        return sum(file.bytes for file in self.files)

    @property
    def sha256(self) -> str | None:
        """Of the file at `path`."""
        return self.files[0].sha256

    def matches_checksums(self) -> bool:
        """This reads every file."""
        return all(ModelFile.measure(file.path) == file for file in self.files)


def repo_folder(repo: str) -> Path:
    return state_dir("data") / "models" / repo.lower().replace("/", "--")


def find(reference: HubReference) -> StoredModel | None:
    """With no quantisation named, the first one pulled: results should not change because another was added."""
    matches = (model for model in stored_in(repo_folder(reference.repo)) if reference.quant in (None, model.quant))
    return next(matches, None)


def stored_in(folder: Path) -> Iterator[StoredModel]:
    """The models whose files are all still there, oldest first."""
    for record in sorted(folder.glob("*.json"), key=lambda path: path.stat().st_mtime_ns):
        model = _read(record)
        if model and all(file.path.is_file() and file.path.stat().st_size == file.bytes for file in model.files):
            yield model


def all_stored() -> Iterator[StoredModel]:
    for folder in sorted(state_dir("data").glob("models/*/")):
        yield from stored_in(folder)


def record_path(model: StoredModel) -> Path:
    return repo_folder(str(model.repo)) / f"{model.quant}.json"


def unregister(model: StoredModel) -> None:
    record_path(model).unlink(missing_ok=True)


def register(model: StoredModel) -> None:
    folder = record_path(model).parent
    # Our own files are named relative to the record, so that the whole store can be moved.
    files = [
        {
            "path": file.path.name if file.path.parent == folder else str(file.path),
            "bytes": file.bytes,
            "sha256": file.sha256,
        }
        for file in model.files
    ]
    record = {"format": FORMAT, "name": model.name, "repo": model.repo, "quant": model.quant, "files": files}
    write_atomically(record_path(model), json.dumps(record, indent=2).encode())


def _read(path: Path) -> StoredModel | None:
    """None for a damaged record, which the next pull replaces."""
    try:
        record = json.loads(path.read_bytes())
        if record["format"] > FORMAT:
            raise ModelError(f"{path} has format {record['format']}, and this release reads {FORMAT}; upgrade llmkit")
        files = [ModelFile(path.parent / file["path"], file["bytes"], file["sha256"]) for file in record["files"]]
        return StoredModel(record["name"], record["repo"], record["quant"], files) if files else None
    except (OSError, ValueError, LookupError, TypeError):
        return None
