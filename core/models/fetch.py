"""Bringing one model from the Hub into the store: a GGUF as it is, or safetensors converted and quantised."""

from llmkit.core.machine.probe import probe_machine
from llmkit.core.models.hub.download import download, missing_bytes
from llmkit.core.models.importer import import_checkpoint
from llmkit.core.models.offer import find_offer
from llmkit.core.models.reference import HubReference
from llmkit.core.models.store import ModelFile, StoredModel
from llmkit.core.notices import OnProgress, format_size, ignore_progress, log
from llmkit.core.plan.header import read_header


def fetch(reference: HubReference, on_progress: OnProgress) -> StoredModel:
    offer = find_offer(reference, probe_machine())

    def download_weights() -> list[ModelFile]:
        missing = missing_bytes(offer.weights)
        work = "download and convert" if offer.descriptions else "download"
        source = f"{format_size(missing)} to {work}" if missing else "from the Hub's cache on this machine"
        log.info("pulling %s:%s, %s", reference.name, offer.quant, source)
        folder = download(offer.weights, on_progress)
        return [
            ModelFile(folder / file.name, file.size_bytes, file.digest)
            if len(file.digest) == 64
            else ModelFile.measure(folder / file.name)
            for file in offer.weights
        ]

    if offer.descriptions:
        model = StoredModel(reference.name, reference.repo, offer.quant, [])
        folder, size = download(offer.descriptions, ignore_progress), sum(file.size_bytes for file in offer.weights)
        return import_checkpoint(folder, model, size, on_progress, download_weights)
    files = download_weights()
    read_header(files[0].path)
    return StoredModel(reference.name, reference.repo, offer.quant, files)
