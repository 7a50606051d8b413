"""From a model's name, or no name, to a file on this machine."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

from llmkit.core.errors import DoesNotFitError, ModelError, ModelRefusedError, WriteError
from llmkit.core.files import writing
from llmkit.core.models import store
from llmkit.core.models.catalogue import Entry, catalogue
from llmkit.core.models.convert import checkpoint
from llmkit.core.models.reference import HubReference, parse_reference, unknown_name
from llmkit.core.models.store import ModelFile, StoredModel
from llmkit.core.notices import OnProgress, ignore_progress, log
from llmkit.core.plan.header import read_header, shard_names
from llmkit.core.settings import load_settings, save_setting, settings_path

ModelName = str | PathLike[str] | None


def pull(model: ModelName = None, *, offline: bool = False, on_progress: OnProgress = ignore_progress) -> StoredModel:
    """Fetch a model unless it is here and matches its checksums. With no name, the default model."""
    found = locate(model, offline=offline, on_progress=on_progress, verify=True)
    return replace(found, files=[file if file.sha256 else ModelFile.measure(file.path) for file in found.files])


def locate(
    model: ModelName = None, *, offline: bool = False, on_progress: OnProgress = ignore_progress, verify: bool = False
) -> StoredModel:
    """Like `pull`. Unless `verify`, it trusts a stored file of the right size, and so takes no time."""
    name = model or load_settings().model
    if not name:
        return _choose_default(offline, on_progress, verify)
    reference = parse_reference(name)
    if isinstance(reference, HubReference):
        return _obtain(reference, offline, on_progress, verify)
    if verify:
        read_header(reference)
    return plain_file(reference)


def plain_file(path: Path) -> StoredModel:
    try:
        shards = [path.absolute().with_name(name) for name in shard_names(path.name)]
        return StoredModel(
            path.stem, None, None, [ModelFile(shard, shard.stat().st_size, None) for shard in shards], "file"
        )
    except OSError as error:
        raise ModelError(f"cannot read the model {error.filename}: {error.strerror}; check the path") from error


def find_here(reference: HubReference) -> StoredModel | None:
    if found := store.find(reference):
        return found
    from llmkit.core.models.neighbours import find_neighbour

    found = find_neighbour(reference.repo, reference.quant)
    if not found and ("/" not in reference.repo or reference.repo.startswith("ollama/")):
        raise unknown_name(str(reference))
    return found


def _obtain(reference: HubReference, offline: bool, on_progress: OnProgress, verify: bool) -> StoredModel:
    found = find_here(reference)
    if found and (not verify or found.source != "llmkit" or found.matches_checksums()):
        return found
    if offline and not reference.folder:
        state = "does not match its checksum" if found else "is not on this machine"
        raise ModelError(f"{reference} {state} and --offline forbids fetching it; run: llmkit pull {reference}")
    if found:
        log.warning("%s does not match its checksum, so it is pulled again", found.path)
    from filelock import FileLock

    folder = store.repo_folder(reference.repo)
    with writing(folder):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_name(f"{folder.name}.lock")):
            if not found and (pulled_meanwhile := store.find(reference)):
                return pulled_meanwhile
            folder.mkdir(exist_ok=True)
            fetched = _fetch(replace(reference, quant=found.quant) if found else reference, on_progress)
            store.register(fetched)
    return fetched


def _fetch(reference: HubReference, on_progress: OnProgress) -> StoredModel:
    if not reference.folder:
        from llmkit.core.models.fetch import fetch

        return fetch(reference, on_progress)
    from llmkit.core.models.importer import import_checkpoint, import_quantisation

    size = checkpoint.weight_bytes(reference.folder)
    model = StoredModel(reference.name, reference.repo, import_quantisation(reference.quant, size), [])
    return import_checkpoint(reference.folder, model, size, on_progress)


def _choose_default(offline: bool, on_progress: OnProgress, verify: bool) -> StoredModel:
    references = list(map(HubReference.of, _tiers()))
    if offline:
        return _obtain(next(filter(find_here, references), references[0]), offline, on_progress, verify)
    for reference in references:
        try:
            model = _obtain(reference, offline, on_progress, verify)
        except ModelRefusedError as refusal:
            log.warning("trying the next model down, since %s", str(refusal).partition(";")[0])
            continue
        except ModelError:
            # The network may be back tomorrow, so a stand-in is not remembered.
            if stand_in := next(filter(None, map(find_here, references)), None):
                log.warning("cannot fetch %s, so %s is used this time", reference, stand_in.name)
                return stand_in
            raise
        _remember(reference.name)
        return model
    raise ModelError("the Hub refused every default model; name one that you can reach with --model")


def _tiers() -> list[Entry]:
    from llmkit.core.machine.probe import probe_machine
    from llmkit.core.plan.tiers import prospect

    machine, settings = probe_machine(), load_settings()
    outlooks = [(entry, prospect(entry.size_bytes, machine, settings)) for entry in catalogue() if entry.tier]
    tiers = [entry for entry, outlook in sorted(outlooks, key=lambda pair: pair[1].rank) if outlook.suitable]
    tiers = tiers or [entry for entry, outlook in outlooks if outlook.fits][-1:]
    if not tiers:
        raise DoesNotFitError("no default model fits in the available memory; free some, or name one with --model")
    return tiers


def _remember(name: str) -> None:
    try:
        save_setting("model", name)
        log.info("%s is now your default model; change that in %s", name, settings_path())
    except WriteError as error:
        log.warning("%s", error)
