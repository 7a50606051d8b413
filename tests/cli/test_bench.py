"""Nothing here depends on how fast the machine is: a baseline is far better, or far worse."""

from pathlib import Path
from xml.etree import ElementTree

import pytest

from llmkit import Benchmark, Engine, Measurement
from support.command import llmkit

STEADY = (100, 101, 99, 100, 102)


@pytest.mark.parametrize(
    ("samples", "reference", "regressed"),
    [
        (STEADY, 1, False),
        ([rate / 1.3 for rate in STEADY], 1, True),
        ([rate / 1.3 for rate in STEADY], 1.3, False),
        ([rate / 1.1 for rate in STEADY], 1, False),
        ((130, 77, 40, 110, 60), 1, False),
        (STEADY, 0.7, True),
    ],
)
def test_a_regression_is_beyond_the_tolerance_the_noise_and_the_machine(samples, reference, regressed):
    baseline = Measurement("decode", "tokens/s", STEADY, (1,) * 5)
    assert Measurement("decode", "tokens/s", tuple(samples), (reference,) * 5).compared(baseline, 0.15)[1] == regressed


def test_a_regression_exits_7_and_the_run_is_saved_as_a_new_baseline(small_model, tiny_model):
    fingerprint = Engine(small_model).locate().fingerprint
    figures = [("decode", "tokens/s", 1e6), ("prefill", "tokens/s", 1e-3), ("cleanup", "s", 1e6)]
    results = tuple(Measurement(name, unit, (figure,) * 5, (1,) * 5) for name, unit, figure in figures)
    Benchmark({"name": "small", "fingerprint": fingerprint}, {}, {}, True, results).save("old.json")
    files = ("--baseline", "old.json", "--save", "new.json")
    outcome = llmkit("bench", "--smoke", "-m", small_model, *files, "--format", "junit")
    assert outcome.code == 7
    assert [case.get("name") for case in ElementTree.fromstring(outcome.out).findall("testcase[failure]")] == ["decode"]
    saved = Benchmark.load("new.json")
    assert (len(saved.results), saved.smoke, saved.model["fingerprint"]) == (14, True, fingerprint)
    assert llmkit("bench", "--smoke", "-m", tiny_model, "--baseline", "new.json").fails(2, "another model")


def test_a_model_that_talks_nonsense_fails_the_smoke_test(tiny_model):
    outcome = llmkit("bench", "--smoke", "-m", tiny_model, "--save", "base.json", "--json")
    assert outcome.code == 1 and "not sane" in outcome.err and not Path("base.json").exists()
    assert "France" in outcome.records[0]["faults"][0]
