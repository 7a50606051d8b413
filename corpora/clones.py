"""A folder with a clone of each source, under OWNER/NAME as on GitHub."""

import argparse
import shutil
import subprocess
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SOURCES: dict[str, Any] = tomllib.loads(Path(__file__).with_name("sources.toml").read_text(encoding="utf-8"))
DEFAULT_FOLDER = Path(__file__).parents[1] / "build" / "data"


@dataclass(frozen=True)
class Clones:
    folder: Path

    def path(self, repository: str) -> Path:
        """A clone that is already there is used as it is. One that is missing is fetched with git."""
        clone = self.folder / repository
        if not clone.exists():
            _fetch(repository, clone)
        return clone


def add_data_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data",
        type=lambda folder: Clones(Path(folder).resolve()),
        default=Clones(DEFAULT_FOLDER),
        metavar="FOLDER",
        help="has the clones under OWNER/NAME, and gets those that are missing (default: build/data)",
    )


def _fetch(repository: str, clone: Path) -> None:
    """It gets its name only when it is whole, so that a later run does not take half a clone for the data."""
    source, partial = SOURCES[repository], clone.with_name(f"{clone.name}.partial")
    print(f"fetching {repository}", file=sys.stderr)
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir(parents=True)
    # The labels count characters, so git must leave the line ends alone.
    commands = [
        ["init", "--quiet"],
        ["config", "core.autocrlf", "false"],
        ["remote", "add", "origin", f"https://github.com/{repository}"],
        ["sparse-checkout", "set", "--no-cone", *source["paths"]],
        ["fetch", "--quiet", "--depth=1", "--filter=blob:none", "origin", source["commit"]],
        ["checkout", "--quiet", source["commit"]],
    ]
    for command in commands:
        if subprocess.run(["git", *command], cwd=partial, check=False).returncode:
            sys.exit(f"git could not fetch {repository}; try again, or put a clone of {source['commit']} at {clone}")
    partial.rename(clone)
