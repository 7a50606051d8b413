"""The user's settings file."""

import tomllib
from dataclasses import dataclass, fields
from pathlib import Path

from llmkit.core.errors import UsageError
from llmkit.core.files import state_dir, write_atomically
from llmkit.core.text.decoding import read_text

FORMAT = 1


@dataclass(frozen=True)
class Settings:
    model: str | None = None


def settings_path() -> Path:
    return state_dir("config") / "settings.toml"


def load_settings() -> Settings:
    path = settings_path()
    if not path.exists():
        return Settings()
    try:
        values = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not valid TOML: {error}; correct it or delete it") from error
    if (version := values.pop("format", FORMAT)) != FORMAT:
        raise UsageError(f"{path} has format {version}, and this release reads {FORMAT}; upgrade llmkit")
    known = [setting.name for setting in fields(Settings)]
    for key, value in values.items():
        if key not in known:
            raise UsageError(f"{path} has the unknown key '{key}'; the keys are: {', '.join(known)}")
        if not isinstance(value, str):
            raise UsageError(f"{path}: '{key}' must be text; put it in quotes")
    return Settings(**values)


def save_setting(key: str, value: str) -> None:
    """Set one key, and keep the user's comments and order."""
    import tomlkit

    path = settings_path()
    document = tomlkit.parse(read_text(path) if path.exists() else f"format = {FORMAT}\n")
    document[key] = value
    write_atomically(path, tomlkit.dumps(document).encode())
