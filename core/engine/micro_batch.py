"""How many tokens each sequence gets in one step of a hybrid model.

llama.cpp gives all sequences of such a model's micro-batch the same number of tokens. Left alone, it cuts prompts of
twenty different lengths into twenty micro-batches, and each reads all the weights and copies its sequences' states. So
a step here has at most two: one token for every sequence, and one longer stretch for a group of similar prompts.
"""

from bisect import bisect_left
from collections.abc import Sequence

_OVERHEAD_STATES = 40  # On a CPU, reading the weights takes as long as copying the states of this many sequences.
_WORTH_A_MICRO_BATCH_TOKENS = 8


def hybrid_shares(
    wanted: Sequence[int], step_tokens: int, micro_batch_tokens: int, *, oldest_first: bool = False
) -> list[int]:
    """`wanted` is how many tokens each sequence could take, at least one, from the oldest to the newest.

    The shares are in the same order. With `oldest_first`, the group is made for the oldest prompt, which could
    otherwise be passed over for ever.
    """
    # If a reply waits for its token, that micro-batch is computed anyway, and the prompts advance by a token in it.
    each = 1 if 1 in wanted else 0
    choose = _group_of_oldest if oldest_first else _best_group
    group, length = choose([count - each for count in wanted], step_tokens - each * len(wanted), micro_batch_tokens)
    shares = [each] * len(wanted)
    # A few tokens, such as those that a schema forces, cost less one at a time beside many replies.
    if not each or len(group) * length >= min(len(wanted) // 2, _WORTH_A_MICRO_BATCH_TOKENS):
        for index in group:
            shares[index] += length
    return shares


def _group_of_oldest(wanted: Sequence[int], step_tokens: int, micro_batch_tokens: int) -> tuple[list[int], int]:
    length = min(next(filter(None, wanted), 0), step_tokens)
    if length <= 0:
        return [], 0
    long_enough = [index for index, count in enumerate(wanted) if count >= length]
    return long_enough[: _most_in_a_group(length, step_tokens, micro_batch_tokens)], length


def _best_group(wanted: Sequence[int], step_tokens: int, micro_batch_tokens: int) -> tuple[list[int], int]:
    """The indexes and the common length that give the most tokens for a micro-batch's overhead."""
    order = sorted(range(len(wanted)), key=lambda index: wanted[index])
    counts = [wanted[index] for index in order]
    # A prompt that could end in this step decides the length before one that could not, so that it waits for none.
    lengths = {count for count in counts if 0 < count <= step_tokens}
    if not lengths and step_tokens > 0 and any(counts):
        lengths = {max(1, step_tokens // sum(count > 0 for count in counts))}

    def group_for(length: int) -> list[int]:
        first = bisect_left(counts, length)
        return order[first : first + _most_in_a_group(length, step_tokens, micro_batch_tokens)]

    def tokens_per_overhead(length: int) -> float:
        sequences = len(group_for(length))
        return sequences * length / (_OVERHEAD_STATES + sequences)

    if not lengths:
        return [], 0
    best = max(lengths, key=tokens_per_overhead)
    return group_for(best), best


def _most_in_a_group(length: int, step_tokens: int, micro_batch_tokens: int) -> int:
    return max(1, min(step_tokens, micro_batch_tokens) // length)
