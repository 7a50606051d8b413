"""Whether `run --schema` writes valid output. Another library, jsonschema, is the judge."""

import sys
from collections.abc import Sequence

import llmkit
from benchmarks.quality.benchmark import Benchmark, Trial
from benchmarks.quality.figures import Figures, share
from benchmarks.samples.schemas import Schema, from_github, of_functions, validator


def _is_valid(engine: llmkit.Engine, schema: Schema) -> bool | None:
    """None if llmkit refuses the schema, or itself reports that the output is cut or not valid."""
    try:
        job = llmkit.Run("Write one brief example.", schema=schema, sampling=llmkit.Sampling(max_tokens=1024))
        return validator(schema).is_valid(job.run(engine, "").data)
    except (llmkit.IncompleteOutputError, llmkit.InputError, llmkit.UsageError) as error:
        print(f"a row failed: {error}", file=sys.stderr)
        return None


def _validity(trial: Trial, rows: Sequence[Schema]) -> Figures:
    verdicts = [_is_valid(trial.engine, schema) for schema in rows]
    return {
        "valid output": share(verdict is True for verdict in verdicts),
        "invalid with success": share(verdict is False for verdict in verdicts),
    }


BENCHMARKS = [
    Benchmark(
        "schemas-functions",
        "`run --schema`",
        "schemas of functions (BFCL)",
        sample=of_functions,
        rows=12,
        measure=_validity,
    ),
    Benchmark(
        "schemas-github", "`run --schema`", "schemas from GitHub", sample=from_github, rows=12, measure=_validity
    ),
]
