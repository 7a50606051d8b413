"""Bringing one model from the Hub into the store: a GGUF as it is, or safetensors converted and quantised."""

from pathlib import Path

from llmkit.core.errors import ModelError, ModelRefusedError
from llmkit.core.files import replace_durably, require_space, writing
from llmkit.core.models import checkpoint, quants, store
from llmkit.core.models.download import download, missing_bytes
from llmkit.core.models.hub import RemoteFile, list_files
from llmkit.core.models.reference import HubReference
from llmkit.core.models.store import ModelFile, StoredModel
from llmkit.core.native.quantiser import QUANTISATIONS, quantise
from llmkit.core.notices import OnProgress, Progress, format_size, ignore_progress, log
from llmkit.core.plan.header import read_header
from llmkit.core.plan.machine import probe_machine

_SMALL_CHECKPOINT_BYTES = 2 * 10**9  # Models this small lose too much at four bits.


def fetch(reference: HubReference, on_progress: OnProgress) -> StoredModel:
    files = list_files(reference.repo)
    ready_made = quants.quantisations(files)
    if reference.quant in ready_made or (ready_made and not reference.quant):
        quant = reference.quant or quants.preferred(ready_made)
        return _fetch_gguf(reference, quant, _shards(ready_made[quant], files), on_progress)
    if checkpoint.weight_names(files):
        return _import(reference, files, on_progress)
    if ready_made:
        raise ModelRefusedError(
            f"{reference.repo} has no {reference.quant}; choose from {', '.join(sorted(ready_made))}"
        )
    raise ModelRefusedError(f"{reference.repo} holds neither GGUF nor safetensors weights; choose another repo")


def _shards(names: list[str], files: dict[str, RemoteFile]) -> list[RemoteFile]:
    if missing := [name for name in names if name not in files]:
        raise ModelError(f"the repo lacks the shard {missing[0]}; choose another quantisation")
    return [files[name] for name in names]


def _fetch_gguf(reference: HubReference, quant: str, shards: list[RemoteFile], on_progress: OnProgress) -> StoredModel:
    log.info("pulling %s:%s, %s to download", reference.name, quant, format_size(missing_bytes(shards)))
    folder = download(shards, on_progress)
    read_header(folder / shards[0].name)
    files = [
        ModelFile(folder / s.name, s.size_bytes, s.digest)
        if len(s.digest) == 64
        else ModelFile.measure(folder / s.name)
        for s in shards
    ]
    return StoredModel(reference.name, reference.repo, quant, files)


def _import(reference: HubReference, files: dict[str, RemoteFile], on_progress: OnProgress) -> StoredModel:
    from llmkit.core.models.convert import Conversion

    weights = [files[name] for name in checkpoint.weight_names(files)]
    descriptions = [files[name] for name in checkpoint.description_names(files)]
    source_bytes = sum(file.size_bytes for file in weights)
    quant = reference.quant or ("Q8_0" if source_bytes < _SMALL_CHECKPOINT_BYTES else "Q4_0")
    if quant not in QUANTISATIONS:
        raise ModelError(f"{reference.repo} cannot be quantised to {quant}; choose from {', '.join(QUANTISATIONS)}")
    if "config.json" not in files:
        raise ModelRefusedError(f"{reference.repo} has no config.json, so it cannot be imported; choose a GGUF repo")
    conversion = Conversion(download(descriptions, ignore_progress), reference.repo)

    target = store.repo_folder(reference.repo) / f"{Path(reference.repo).name}-{quant}.gguf"
    target_bytes = int(source_bytes * QUANTISATIONS[quant][1] / 16)
    require_space(target.parent, source_bytes + target_bytes, "set LLMKIT_HOME to a larger disk")
    log.info("pulling %s:%s, %s to download and convert", reference.name, quant, format_size(missing_bytes(weights)))
    download(weights, on_progress)

    def report(written: int) -> None:
        on_progress(Progress("Quantising", min(written, target_bytes), target_bytes))

    # Fixed names, under the caller's lock: what a killed import leaves behind, the next one removes.
    converted, quantised = target.with_name("converted.tmp"), target.with_name("quantised.tmp")
    with writing(target):
        try:
            conversion.write(converted, on_progress)
            quantise(converted, quantised, quant, probe_machine().cores, report)
            replace_durably(quantised, target)  # A rename, since another process may have the old file mapped.
        finally:
            converted.unlink(missing_ok=True)
            quantised.unlink(missing_ok=True)
    return StoredModel(reference.name, reference.repo, quant, [ModelFile.measure(target)])
