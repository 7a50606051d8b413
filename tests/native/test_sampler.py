"""The sampler narrows a row before llama.cpp sees it. It must pick as llama.cpp's own chain does on the whole row."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from llmkit import InferenceError, Sampling
from llmkit.core.native.folded_row import FoldedRow
from llmkit.core.native.library import llama
from llmkit.core.native.sampler import NativeSampler, Sampler, chain

VOCABULARY = 9000  # Enough to be folded into columns, with some tokens left over.


def random_row(seed, spread=3.0, forbidden=0.1):
    random = np.random.default_rng(seed)
    row = random.normal(0, spread, VOCABULARY).astype(np.float32)
    row[random.random(VOCABULARY) < forbidden] = -np.inf
    return row


def whole_chain(sampling, seed):
    stages = [
        llama.llama_sampler_init_top_k(sampling.top_k),
        llama.llama_sampler_init_top_p(sampling.top_p, 1),
        llama.llama_sampler_init_min_p(sampling.min_p, 1),
        llama.llama_sampler_init_temp(sampling.temperature),
        llama.llama_sampler_init_dist(seed),
    ]
    return NativeSampler(chain(stages))


@given(st.integers(0, 1000), st.sampled_from([1, 2, 20, 1024, 1025, 8999, 9000, 20_000]), st.sampled_from([0, 0.999]))
def test_the_floor_keeps_the_largest_logits_and_no_forbidden_one(seed, count, forbidden):
    row = random_row(seed, forbidden=forbidden)
    row[-1] = 2 * (seed % 7)  # A token that the columns leave over.
    folded = FoldedRow(row)
    kept = folded.reaching(folded.top_k_floor(count))
    assert kept.tolist() == sorted(kept)
    largest = np.argsort(-row)[: min(count, np.isfinite(row).sum())]
    assert set(largest) <= set(kept)
    assert np.isfinite(row[kept]).all()


@pytest.mark.parametrize("limits", [{"top_k": 20, "top_p": 0.8}, {"top_k": 64, "min_p": 0.05}, {"top_k": 3000}])
def test_with_top_k_a_seed_draws_the_tokens_that_the_whole_chain_draws(limits):
    sampling = Sampling(temperature=0.7, **limits)
    narrow, whole = Sampler(sampling, 7), whole_chain(sampling, 7)
    for row in map(random_row, range(60)):
        candidates, chosen = whole._apply(np.arange(VOCABULARY), row)
        assert narrow.pick(row) == candidates["id"][chosen]


@pytest.mark.parametrize(
    ("spread", "values"),
    [
        (3, {"temperature": 0.7}),
        (3, {"temperature": 1.5}),
        (3, {"temperature": 1.3, "top_p": 0.5}),
        (1, {"temperature": 0.5, "top_p": 0.9}),  # Thousands of tokens stay.
        (3, {"temperature": 2, "min_p": 0.05}),
        (3, {"temperature": 1, "top_p": 0.95, "min_p": 0.01}),
    ],
)
def test_without_top_k_the_distribution_is_the_whole_chains(spread, values):
    sampling, row, draws = Sampling(**values), random_row(1, spread), 3000
    candidates, _ = whole_chain(sampling, 1)._apply(np.arange(VOCABULARY), row)
    expected = np.zeros(VOCABULARY)
    expected[candidates["id"]] = candidates["p"]
    sampler = Sampler(sampling, 1)
    drawn = np.bincount([sampler.pick(row) for _ in range(draws)], minlength=VOCABULARY) / draws
    assert not drawn[expected == 0].any()
    # Kolmogorov and Smirnov's bound at 0.1%, with the tokens in the order of their ids and of their logits.
    for order in (np.arange(VOCABULARY), np.argsort(row)):
        assert np.abs(np.cumsum((drawn - expected)[order])).max() < 1.95 / draws**0.5


@pytest.mark.parametrize(
    "values", [{}, {"temperature": 1}, {"temperature": 1, "top_k": 5}, {"temperature": 1, "top_p": 0.5}]
)
def test_a_row_with_no_allowed_token_with_one_and_with_nan(values):
    sampler, row = Sampler(Sampling(**values), 1), np.full(VOCABULARY, -np.inf, np.float32)
    assert sampler.pick(row) is None
    row[8500] = -300
    assert sampler.pick(row) == 8500
    row[3] = np.nan
    with pytest.raises(InferenceError, match="damaged"):
        sampler.pick(row)
