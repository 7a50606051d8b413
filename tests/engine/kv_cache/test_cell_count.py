from hypothesis import given
from hypothesis import strategies as st

from llmkit.core.engine.kv_cache.cell_count import CellCount
from support.fake_backend import Counting

PROMPTS = st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=6), max_size=10)


def distinct_prefixes(prompts):
    return len({tuple(prompt[:end]) for prompt in prompts for end in range(1, len(prompt) + 1)})


@given(PROMPTS, PROMPTS, st.randoms(use_true_random=False))
def test_the_running_total_equals_a_fresh_count(prompts, further, random):
    count, held = CellCount(), {}
    for prompt in prompts:
        sequence = Counting(prompt, 1)
        count.add(sequence)
        held[sequence] = prompt
        random.choice(list(held)).tokens.append(0)
        if random.random() < 0.3:
            count.remove(leaving := random.choice(list(held)))
            del held[leaving]
        written = sum(len(each.tokens) - len(first) for each, first in held.items())
        assert count.cells == distinct_prefixes(held.values()) + written
    together = distinct_prefixes([*held.values(), *further])
    assert count.further_cells(further) == together - distinct_prefixes(held.values())
