"""`llmkit doctor`: what is wrong with this installation, and the cure."""

from dataclasses import asdict
from typing import Annotated

import typer
from typer import Option

import llmkit
from llmkit.cli import output
from llmkit.cli.options import Reporting


def doctor(
    *,
    verify: Annotated[bool, Option("--verify", help="Also compare every stored model with its checksum.")] = False,
    reporting: Reporting,
) -> None:
    """Check the build, the store and the settings. Exits 1 on an error.

    \b
    Example:
      llmkit doctor --verify
    """
    checks = llmkit.doctor(verify=verify)
    is_well = all(check.status != "error" for check in checks)
    if reporting.json:
        output.write_json({"ok": is_well, "checks": list(map(asdict, checks))})
    else:
        for check in checks:
            output.write_line(f"{check.status:<8}{check.name:<9}{check.message}")
            if check.cure:
                output.write_line(f"{'':<8}cure:    {check.cure}")
    if not is_well:
        raise typer.Exit(1)
