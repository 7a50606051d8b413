"""The one place where a failure becomes a line on stderr and an exit code."""

import os
import sys
from collections.abc import Callable

import typer

import llmkit
from llmkit.cli import output

INTERRUPTED, CLOSED_PIPE = 130, 141


def exit_code_of(command: Callable[[], object]) -> int:
    try:
        code = command()
        sys.stdout.flush()
    except (KeyboardInterrupt, typer.Abort):
        return INTERRUPTED
    except (output.ClosedPipeError, BrokenPipeError):
        _discard_stdout()
        return CLOSED_PIPE
    except llmkit.LlmkitError as error:
        output.complain(str(error))
        return error.exit_code
    except typer.TyperException as error:
        context = getattr(error, "ctx", None)
        cause = getattr(error, "format_message", error.__str__)().rstrip(".")
        output.complain(f"{cause}; see {context.command_path if context else 'llmkit'} --help")
        return llmkit.UsageError.exit_code
    except MemoryError:
        output.complain("the machine ran out of memory; close other programs, or choose a smaller model")
        return llmkit.DoesNotFitError.exit_code
    except OSError as error:
        _discard_stdout()
        output.complain(f"{error.filename or 'a write failed'}: {error.strerror}; check free space and permissions")
        return llmkit.WriteError.exit_code
    return code if isinstance(code, int) else 0


def _discard_stdout() -> None:
    """Python flushes stdout again as it exits, and would report the same failure as a traceback."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), output.STDOUT)
