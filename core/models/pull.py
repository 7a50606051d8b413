"""From a model's name, or no name, to a file on this machine."""

import os
from os import PathLike
from pathlib import Path

from llmkit.core.errors import DoesNotFitError, ModelError, ModelRefusedError, WriteError
from llmkit.core.files import writing
from llmkit.core.models import store
from llmkit.core.models.catalogue import Entry, catalogue
from llmkit.core.models.reference import HubReference, parse_reference
from llmkit.core.models.store import ModelFile, StoredModel
from llmkit.core.notices import OnProgress, ignore_progress, log
from llmkit.core.plan.header import read_header, shard_names
from llmkit.core.plan.machine import Machine, probe_machine
from llmkit.core.plan.tiers import suitable
from llmkit.core.settings import load_settings, save_setting, settings_path

ModelName = str | PathLike[str] | None


def pull(model: ModelName = None, *, offline: bool = False, on_progress: OnProgress = ignore_progress) -> StoredModel:
    """Fetch a model unless it is here and matches its checksums. With no name, the default model."""
    found = _resolve(model, offline, on_progress, verify=True)
    if isinstance(found, StoredModel):
        return found
    read_header(found)
    files = [ModelFile.measure(found.absolute().with_name(name)) for name in shard_names(found.name)]
    return StoredModel(found.stem, None, None, files)


def locate(model: ModelName, *, offline: bool, on_progress: OnProgress) -> Path:
    """Like `pull`, but it trusts a stored file of the right size, so that it takes no time."""
    found = _resolve(model, offline, on_progress, verify=False)
    return found.path if isinstance(found, StoredModel) else found


def _resolve(model: ModelName, offline: bool, on_progress: OnProgress, verify: bool) -> Path | StoredModel:
    name = model or os.environ.get("LLMKIT_MODEL") or load_settings().model
    if not name:
        return _choose_default(offline, on_progress, verify)
    reference = parse_reference(name)
    return reference if isinstance(reference, Path) else _obtain(reference, offline, on_progress, verify)


def _obtain(reference: HubReference, offline: bool, on_progress: OnProgress, verify: bool) -> StoredModel:
    found = store.find(reference)
    if found and (not verify or all(ModelFile.measure(file.path) == file for file in found.files)):
        return found
    if offline:
        state = "does not match its checksum" if found else "is not on this machine"
        raise ModelError(f"{reference} {state} and --offline forbids fetching it; run: llmkit pull {reference}")
    if found:
        log.warning("%s does not match its checksum, so it is pulled again", found.path)
    from filelock import FileLock

    from llmkit.core.models.fetch import fetch

    folder = store.repo_folder(reference.repo)
    with writing(folder):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_name(f"{folder.name}.lock")):
            if not found and (pulled_meanwhile := store.find(reference)):
                return pulled_meanwhile
            folder.mkdir(exist_ok=True)
            fetched = fetch(reference, on_progress)
            store.register(fetched)
    return fetched


def _choose_default(offline: bool, on_progress: OnProgress, verify: bool) -> StoredModel:
    references = [HubReference(entry.name, entry.repo, entry.quant) for entry in _tiers(probe_machine())]
    if offline:
        return _obtain(next(filter(store.find, references), references[0]), offline, on_progress, verify)
    for reference in references:
        try:
            model = _obtain(reference, offline, on_progress, verify)
        except ModelRefusedError as refusal:
            log.warning("trying the next model down, since %s", str(refusal).partition(";")[0])
            continue
        except ModelError:
            # The network may be back tomorrow, so a stand-in is not remembered.
            if stand_in := next(filter(None, map(store.find, references)), None):
                log.warning("cannot fetch %s, so %s is used this time", reference, stand_in.name)
                return stand_in
            raise
        _remember(model.name)
        return model
    raise ModelError("the Hub refused every default model; name one that you can reach with --model")


def _tiers(machine: Machine) -> list[Entry]:
    tiers = [entry for entry in catalogue() if entry.tier and suitable(int(entry.gigabytes * 1e9), machine)]
    if not tiers:
        raise DoesNotFitError("no default model fits in the available memory; free some, or name one with --model")
    return tiers


def _remember(name: str) -> None:
    try:
        save_setting("model", name)
        log.info("%s is now your default model; change that in %s", name, settings_path())
    except WriteError as error:
        log.warning("%s", error)
