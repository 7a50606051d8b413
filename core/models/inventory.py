"""Listing, showing and removing the models on this machine, and choosing the default."""

from pathlib import Path

from llmkit.core.errors import ModelError, UsageError
from llmkit.core.files import writing
from llmkit.core.models import store
from llmkit.core.models.catalogue import catalogue
from llmkit.core.models.neighbours import neighbours
from llmkit.core.models.pull import find_here, plain_file
from llmkit.core.models.reference import parse_reference
from llmkit.core.models.store import StoredModel
from llmkit.core.settings import load_settings, save_setting


def list_models() -> list[StoredModel]:
    """llmkit's own, and then those of Ollama and LM Studio."""
    return [*store.all_stored(), *neighbours()]


def model_names() -> list[str]:
    return list(dict.fromkeys([*(entry.name for entry in catalogue()), *(model.reference for model in list_models())]))


def find_model(name: str) -> StoredModel:
    """A model that is already on this machine."""
    if exact := _by_listed_name(name):
        return exact
    reference = parse_reference(name)
    if isinstance(reference, Path):
        return plain_file(reference)
    if found := find_here(reference):
        return found
    raise ModelError(f"{reference} is not on this machine; see llmkit models list")


def remove_model(name: str) -> StoredModel:
    """Delete a model that llmkit pulled. The safetensors that it was made from stay in the shared download cache."""
    model = find_model(name)
    if model.source != "llmkit":
        raise UsageError(f"{name} was not pulled by llmkit, so llmkit will not delete it; it lies at {model.path}")
    folder = store.repo_folder(str(model.repo))
    with writing(folder):
        store.unregister(model)
        for file in model.files:
            if file.path.parent == folder:
                file.path.unlink(missing_ok=True)
            else:
                from llmkit.core.models.hub.download import delete_download

                delete_download(file.path)
    return model


def default_model() -> str | None:
    return load_settings().model


def set_default_model(name: str) -> str:
    """Return the name as it was saved, with a path made absolute."""
    reference = parse_reference(name)
    if isinstance(reference, Path):
        name = str(plain_file(reference).path)
    elif reference.folder:
        name = str(reference)
    elif any(entry.embeddings and entry.name == reference.name for entry in catalogue()):
        raise UsageError(f"{name} only makes embeddings; choose a language model")
    else:
        find_here(reference)  # Refuses an unknown name.
    save_setting("model", name)
    return name


def _by_listed_name(name: str) -> StoredModel | None:
    """An import stays removable by the name that the list shows, even once its folder has changed or gone."""
    return next((model for model in store.all_stored() if model.reference.lower() == name.lower()), None)
