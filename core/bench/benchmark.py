"""Running the workloads in trials, with the reference load between them."""

import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from importlib.metadata import version
from statistics import geometric_mean

from llmkit.core.bench.reference import reference_seconds
from llmkit.core.bench.results import OVERALL, Benchmark, Measurement
from llmkit.core.bench.workloads import MEMO, RECORD_WORKLOADS, WORKLOADS, Workload
from llmkit.core.engine.engine import Engine
from llmkit.core.errors import UsageError
from llmkit.core.jobs.cleanup.job import Cleanup
from llmkit.core.machine.build import gpu_backends
from llmkit.core.machine.probe import probe_machine
from llmkit.core.models.store import StoredModel
from llmkit.core.notices import OnProgress, Progress, ignore_progress, log
from llmkit.core.plan.report import describe_machine
from llmkit.core.sampling import Sampling

_LEAST_TRIALS, _TRIALS, _SMOKE_TRIALS = 3, 5, 10
_QUICK_SMOKE_SECONDS, _SMOKE_SECONDS = 17, 23


def benchmark(
    engine: Engine,
    *,
    smoke: bool = False,
    baseline: Benchmark | None = None,
    tolerance: float = 0.15,
    on_progress: OnProgress = ignore_progress,
) -> Benchmark:
    """`smoke` uses small sizes, stops early on a slow machine, and checks that the output is sane."""
    engine.load()
    started, stored = time.monotonic(), engine.loaded
    assert stored
    model = {"name": stored.reference, "bytes": stored.bytes, "fingerprint": stored.fingerprint}
    build = {name: version(name) for name in ("llmkit", "llama-cpp-python")} | {"gpu_backends": sorted(gpu_backends())}
    faults = tuple(_faults(engine)) if smoke else ()
    result = Benchmark(
        model, describe_machine(probe_machine()) | {"build": build}, asdict(engine.params), smoke, (), faults
    )
    if baseline:
        _require_comparable(result, baseline, stored)
    scale = 1 if smoke else 4
    trials = _Trials(engine, WORKLOADS, scale)

    def repeat(least: int, smoke_seconds: float) -> Benchmark:
        took = 0.0
        for number in range(_SMOKE_TRIALS if smoke else _TRIALS):
            now = time.monotonic()
            if smoke and number >= least and now + took - started > smoke_seconds:
                break
            on_progress(Progress("Measuring", number, _SMOKE_TRIALS if smoke else _TRIALS, "inputs"))
            trials.run()
            took = time.monotonic() - now
        return _judged(result, trials.measurements(), baseline, tolerance)

    _Trials(engine, WORKLOADS, 1).run()  # The warm-up, which also saves the jobs' prefixes.
    # A run without a baseline may become one, and its errors would then be in every later comparison.
    first = repeat(_LEAST_TRIALS, _QUICK_SMOKE_SECONDS if baseline else _SMOKE_SECONDS)
    is_suspect = any((measurement.change or 0) > tolerance for measurement in first.results)
    measurements = (repeat(0, _SMOKE_SECONDS) if is_suspect else first).results

    _Trials(engine, RECORD_WORKLOADS, 1).run()
    records = _Trials(engine, RECORD_WORKLOADS, scale)
    for _ in range(_LEAST_TRIALS if smoke else _TRIALS):
        records.run()
    of_records = _judged(result, list(records.found.values()), baseline, tolerance).results
    return replace(result, results=(*measurements, *of_records))


class _Trials:
    def __init__(self, engine: Engine, workloads: Sequence[Workload], scale: int) -> None:
        self._cores = probe_machine().cores
        self._engine, self._workloads, self._scale = engine, workloads, scale
        self.found = {workload.name: Measurement(workload.name, workload.unit, ()) for workload in workloads}

    def run(self) -> None:
        before = reference_seconds(self._cores)
        for workload in self._workloads:
            value, after = workload.measure(self._engine, self._scale), reference_seconds(self._cores)
            old = self.found[workload.name]
            references = (*old.reference_seconds, (before * after) ** 0.5)
            self.found[workload.name] = replace(old, samples=(*old.samples, value), reference_seconds=references)
            before = after

    def measurements(self) -> list[Measurement]:
        """`overall` has far less noise than any one workload, so it shows a smaller slowdown that they share."""
        computing = [found for name, found in self.found.items() if name != "load"]
        seconds = [[100 / s if found.unit == "tokens/s" else s for s in found.samples] for found in computing]
        references = [found.reference_seconds for found in computing]
        times, loads = (tuple(map(geometric_mean, zip(*rows, strict=True))) for rows in (seconds, references))
        memory = Measurement("peak_memory", "MiB", (_peak_bytes() / 2**20,))
        return [*self.found.values(), Measurement(OVERALL, "s", times, loads), memory]


def _judged(
    result: Benchmark, measurements: list[Measurement], baseline: Benchmark | None, tolerance: float
) -> Benchmark:
    earlier = {old.name: old for old in baseline.results} if baseline else {}
    for index, measurement in enumerate(measurements):
        if old := earlier.get(measurement.name):
            change, regressed = measurement.compared(old, tolerance)
            measurements[index] = replace(measurement, change=change, regressed=regressed)
    return replace(result, results=tuple(measurements))


def _require_comparable(result: Benchmark, baseline: Benchmark, stored: StoredModel) -> None:
    # One import can differ from another in its last bits, with the CPU that quantised it.
    same_import = stored.source == "llmkit" and all(
        result.model[key] == baseline.model.get(key) for key in ("name", "bytes")
    )
    if result.model["fingerprint"] != baseline.model["fingerprint"] and not same_import:
        raise UsageError(
            f"the baseline is of another model, {baseline.model['name']}; use that one, or save a new baseline"
        )
    if result.smoke != baseline.smoke:
        raise UsageError(f"the baseline was made {'with' if baseline.smoke else 'without'} --smoke; do the same now")
    if changed := [
        f"{name} {baseline.params[name]} to {now}"
        for name, now in result.params.items()
        if baseline.params.get(name, now) != now
    ]:
        log.info("the engine's settings have changed since the baseline: %s", ", ".join(changed))


def _faults(engine: Engine) -> Iterator[str]:
    reply = engine.generate("What is the capital of France?", sampling=Sampling(max_tokens=12)).text
    if "paris" not in reply.lower():
        yield f"asked for the capital of France, the model said {reply!r}"
    cleaned = Cleanup().run(engine, MEMO).text
    if " uh " in cleaned or "book a room" not in cleaned.lower().replace(",", ""):
        yield f"cleanup gave {cleaned!r}"


def _peak_bytes() -> int:
    if sys.platform == "win32":
        import psutil

        return int(psutil.Process().memory_info().peak_wset)
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
