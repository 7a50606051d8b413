"""From a folder of safetensors to a quantised GGUF in the store."""

from collections.abc import Callable
from pathlib import Path

from llmkit.core.errors import ModelError
from llmkit.core.files import replace_durably, require_space, writing
from llmkit.core.machine.probe import probe_machine
from llmkit.core.models import store
from llmkit.core.models.store import ModelFile, StoredModel
from llmkit.core.native.quantiser import QUANTISATIONS, quantise
from llmkit.core.notices import OnProgress, Progress

_SMALL_CHECKPOINT_BYTES = 2 * 10**9  # Models this small lose too much at four bits.


def import_quantisation(wanted: str | None, source_bytes: int) -> str:
    if wanted and wanted not in QUANTISATIONS:
        raise ModelError(f"safetensors cannot be quantised to {wanted}; choose from {', '.join(QUANTISATIONS)}")
    return wanted or ("Q8_0" if source_bytes < _SMALL_CHECKPOINT_BYTES else "Q4_0")


def import_checkpoint(
    folder: Path,
    model: StoredModel,
    source_bytes: int,
    on_progress: OnProgress,
    fetch_weights: Callable[[], object] = lambda: None,
) -> StoredModel:
    """`model` with its file. The weights are fetched only once the config and the disk space have been checked."""
    from llmkit.core.models.convert.writer import Conversion

    repo, quant = str(model.repo), str(model.quant)
    conversion = Conversion(folder, model.name)
    target = store.repo_folder(repo) / f"{Path(repo).name}-{quant}.gguf"
    target_bytes = int(source_bytes * QUANTISATIONS[quant][1] / 16)
    require_space(target.parent, source_bytes + target_bytes, "set LLMKIT_HOME to a larger disk")
    fetch_weights()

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
    report(target_bytes)
    return StoredModel(model.name, repo, quant, [ModelFile.measure(target)])
