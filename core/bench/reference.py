"""A fixed load that tells how fast the machine is just now. It shares no code and no setting with the engine."""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

_SIDE = 64  # Small enough that the BLAS library starts no threads of its own.
_MATRICES, _REPEATS = 32, 100


def reference_seconds(cores: int) -> float:
    """Matrix products on every core. Of the loads tried, these follow inference best when neighbours come and go."""

    def work(_: int) -> None:
        matrices = np.ones((_MATRICES, _SIDE, _SIDE), np.float32)
        products = np.empty_like(matrices)
        for _ in range(_REPEATS):
            np.matmul(matrices, matrices, out=products)

    with ThreadPoolExecutor(cores) as pool:
        started = time.perf_counter()
        list(pool.map(work, range(cores)))
        return time.perf_counter() - started
