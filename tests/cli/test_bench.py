"""Nothing here depends on how fast the machine is: baselines are edited to be far better, or far worse."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from llmkit import Benchmark, Measurement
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


def test_a_baseline_is_saved_and_a_regression_exits_7(small_model, tiny_model):
    (saved,) = llmkit("bench", "--smoke", "-m", small_model, "--save", "base.json", "--json").records
    assert len(saved["results"]) == len(Benchmark.load("base.json").results) == 13 and saved["faults"] == []
    saved["results"] = [result for result in saved["results"] if result["name"] != "fields"]  # As in an older one.
    for result in saved["results"]:
        factor = 1 / 50 if result["unit"] == "tokens/s" and result["name"] != "decode" else 50
        result["samples"] = [sample * factor for sample in result["samples"]]
    Path("base.json").write_text(json.dumps(saved))
    outcome = llmkit("bench", "--smoke", "-m", small_model, "--baseline", "base.json", "--format", "junit")
    assert outcome.code == 7
    assert [case.get("name") for case in ElementTree.fromstring(outcome.out).findall("testcase[failure]")] == ["decode"]
    assert llmkit("bench", "--smoke", "-m", tiny_model, "--baseline", "base.json").fails(2, "another model")


def test_a_model_that_talks_nonsense_fails_the_smoke_test(tiny_model):
    outcome = llmkit("bench", "--smoke", "-m", tiny_model, "--save", "base.json", "--format", "markdown")
    assert outcome.code == 1 and "not sane" in outcome.err and not Path("base.json").exists()
