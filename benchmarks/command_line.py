"""What the two commands have in common: their options, their errors and their Markdown."""

import argparse
import sys
from collections.abc import Callable, Collection, Sequence
from typing import NoReturn

import llmkit
from corpora.clones import add_data_option


class BenchmarkError(Exception):
    """Its message is one line, with the cause and the cure."""


class Parser(argparse.ArgumentParser):
    def __init__(self, command: str, description: str | None, names: Collection[str]) -> None:
        super().__init__(f"python -m {command}", description=description, epilog=f"Names: {', '.join(names)}.")
        self.add_argument("names", nargs="*", metavar="NAME", help="a name, or the start of several (default: all)")
        self.add_argument("--model", default="smollm2-1.7b", metavar="REF", help="any model (default: %(default)s)")
        add_data_option(self)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message}; see --help\n")


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number of 1 or more")
    return int(text)


def selected(asked: Sequence[str], names: Collection[str]) -> list[str]:
    """In the order of `names`."""
    for prefix in asked:
        if not any(name.startswith(prefix) for name in names):
            raise BenchmarkError(f"no name starts with '{prefix}'; --help lists the names")
    return [name for name in names if not asked or name.startswith(tuple(asked))]


def print_heading(*titles: str) -> None:
    print_row(*titles)
    print("|---" * len(titles) + "|", flush=True)


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def run(main: Callable[[], None]) -> None:
    try:
        main()
    except (BenchmarkError, llmkit.LlmkitError) as error:
        sys.exit(f"error: {error}")
    except (FileNotFoundError, NotADirectoryError) as error:
        sys.exit(f"error: cannot find {error.filename}; check --data, or delete that clone so that it is fetched again")
    except KeyboardInterrupt:
        sys.exit(130)
