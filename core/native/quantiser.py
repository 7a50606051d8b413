"""llama.cpp's quantiser. It cannot be interrupted, so it runs in a child process, which can."""

import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from llmkit.core.errors import WriteError

# llama.cpp's `llama_ftype`, and about how many bits a weight each takes. The IQ types below 4 bits are missing
# because they need an importance matrix.
QUANTISATIONS = {
    "F32": (0, 32.0), "F16": (1, 16.0), "BF16": (32, 16.0), "Q8_0": (7, 8.5), "Q6_K": (18, 6.6),
    "Q5_K_M": (17, 5.7), "Q5_K_S": (16, 5.6), "Q5_1": (9, 6.0), "Q5_0": (8, 5.6), "Q4_K_M": (15, 4.9),
    "Q4_K_S": (14, 4.7), "Q4_1": (3, 5.1), "Q4_0": (2, 4.6), "IQ4_NL": (25, 4.7), "IQ4_XS": (30, 4.4),
    "Q3_K_L": (13, 4.3), "Q3_K_M": (12, 4.0), "Q3_K_S": (11, 3.6), "Q2_K": (10, 3.2),
}  # fmt: skip
_BUFFER_BYTES = 128 * 2**20


def quantise(source: Path, target: Path, quantisation: str, threads: int, on_written: Callable[[int], None]) -> None:
    command = [sys.executable, "-P", "-m", __name__, str(source), str(target), quantisation, str(threads)]
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as child:
        try:
            while True:
                try:
                    complaint = child.communicate(timeout=0.2)[1].decode(errors="replace").strip()
                    break
                except subprocess.TimeoutExpired:
                    on_written(target.stat().st_size if target.exists() else 0)
        finally:
            child.kill()
    if child.returncode:
        cause = complaint.splitlines()[-1] if complaint else f"it ended with status {child.returncode}"
        raise WriteError(f"cannot quantise into {target.parent}: {cause}; check the free space and memory")


def _main(source: str, target: str, quantisation: str, threads: str) -> str | None:
    import ctypes

    from llmkit.core.native.library import first_error, llama

    settings = llama.llama_model_quantize_default_params()
    settings.ftype, settings.nthread = QUANTISATIONS[quantisation][0], int(threads)
    settings.max_buf_size = _BUFFER_BYTES
    failed = llama.llama_model_quantize(os.fsencode(source), os.fsencode(target), ctypes.byref(settings))
    return first_error() if failed else None


if __name__ == "__main__":
    sys.exit(_main(*sys.argv[1:]))
