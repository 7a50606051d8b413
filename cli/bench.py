"""`llmkit bench`: how fast a model runs here, and whether that has got worse."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Option

import llmkit
from llmkit.cli import output
from llmkit.cli.options import ModelChoice, Reporting
from llmkit.cli.progress import progress_bar

_REGRESSION = 7
_BAR_COLUMNS = 24


def bench(
    *,
    smoke: Annotated[
        bool, Option("--smoke", help="A short run that also checks the output; by default on smollm2-135m.")
    ] = False,
    save: Annotated[Path | None, Option(metavar="FILE", help="Write the figures as a baseline.")] = None,
    baseline: Annotated[
        Path | None, Option(metavar="FILE", help="Compare with a baseline; exit 7 on a regression.")
    ] = None,
    tolerance: Annotated[
        str, Option(metavar="SHARE", help="How much worse is still no regression: 15% or 0.15.")
    ] = "15%",
    form: Annotated[
        Literal["table", "json", "markdown", "junit"], Option("--format", help="How to print it.")
    ] = "table",
    reporting: Reporting,
    choice: ModelChoice,
) -> None:
    """Measure load time, speed, the text jobs and memory.

    \b
    Examples:
      llmkit bench --smoke --save baseline.json
      llmkit bench --smoke --baseline baseline.json --format markdown
    """
    earlier, allowed = llmkit.Benchmark.load(baseline) if baseline else None, _share(tolerance)
    if smoke and not choice.model and not os.environ.get("LLMKIT_MODEL"):
        choice = replace(choice, model="smollm2-135m")
    with progress_bar(reporting.quiet) as show, choice.engine(show) as engine:
        result = llmkit.benchmark(engine, smoke=smoke, baseline=earlier, tolerance=allowed, on_progress=show)
    writers = {
        "table": _table,
        "json": lambda result: output.write_json(result.as_dict()),
        "markdown": _markdown,
        "junit": _junit,
    }
    writers["json" if reporting.json else form](result)
    for fault in result.faults:
        output.complain(f"the output is not sane: {fault}; check the model and the build with llmkit doctor")
    if result.regressions:
        output.complain("worse than the baseline: " + ", ".join(f"{r.name} {_change(r)}" for r in result.regressions))
    if save and not result.faults and not (result.regressions and baseline and save.resolve() == baseline.resolve()):
        result.save(save)
    if result.faults or result.regressions:
        raise typer.Exit(1 if result.faults else _REGRESSION)


def _share(text: str) -> float:
    if not (found := re.fullmatch(r"(\d*\.?\d+)(%?)", text.strip())):
        raise llmkit.UsageError(f"--tolerance is '{text}'; give a share such as 15% or 0.15")
    return float(found[1]) / (100 if found[2] or float(found[1]) > 1 else 1)


def _change(result: "llmkit.Measurement") -> str:
    return "" if result.change is None else f"{result.change:+.0%} {'memory' if result.unit == 'MiB' else 'time'}"


def _cells(result: "llmkit.Measurement") -> list[str]:
    figure = f"{result.median:.3g}" if result.median < 100 else f"{result.median:.0f}"
    return [
        result.name,
        f"{figure} {result.unit}",
        f"±{result.spread:.0%}",
        _change(result) + (" REGRESSED" if result.regressed else ""),
    ]


def _title(result: "llmkit.Benchmark") -> str:
    return f"{result.model['name']} on {result.system['cpu']}, {result.params['threads']} threads"


def _table(result: "llmkit.Benchmark") -> None:
    def bar(row: llmkit.Measurement) -> str:
        """Against the longest of the same unit."""
        longest = max(other.median for other in result.results if other.unit == row.unit)
        return "█" * max(1, round(_BAR_COLUMNS * row.median / longest))

    output.write_line(_title(result))
    output.write_table([[*_cells(row), bar(row)] for row in result.results])


def _markdown(result: "llmkit.Benchmark") -> None:
    rows = [["measure", "median", "spread", "against the baseline"], ["---"] * 4, *map(_cells, result.results)]
    output.write(f"### {_title(result)}\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in rows))


def _junit(result: "llmkit.Benchmark") -> None:
    from xml.etree import ElementTree

    cases = [(row.name, " ".join(_cells(row)[1:]).strip(), row.regressed) for row in result.results]
    if result.smoke:
        cases.append(("sanity", output.harmless("; ".join(result.faults)), bool(result.faults)))
    counts = {"tests": str(len(cases)), "failures": str(sum(failed for *_, failed in cases))}
    suite = ElementTree.Element("testsuite", counts, name=_title(result))
    for name, text, failed in cases:
        case = ElementTree.SubElement(suite, "testcase", classname="llmkit.bench", name=name)
        ElementTree.SubElement(case, "failure" if failed else "system-out").text = text
    output.write_line(ElementTree.tostring(suite, "unicode"))
