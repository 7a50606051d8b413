"""What huge pages gain, in fresh processes that take turns with and without them. Linux only.

Run: python tests/checks/huge_pages.py MODEL [ROUNDS]
"""

import json
import subprocess
import sys
from statistics import median

CHILD = """
import json, mmap, sys, time
started = time.perf_counter()
model, huge_pages, work = sys.argv[1:]
if huge_pages == "without":
    del mmap.MADV_HUGEPAGE
import llmkit

with llmkit.Engine(model, speculate=work == "cleanup") as engine:
    if work == "cleanup":
        llmkit.Cleanup().run(engine, "um so we need to uh call the the dentist on tuesday no wait wednesday")
        figures = {"seconds for a one-shot cleanup": time.perf_counter() - started}
    else:
        times = []
        engine.on_token = lambda *_: times.append(time.perf_counter())
        engine.submit(llmkit.Request("1, 2, 3, 4,", raw=True))
        while len(times) <= 24 and engine.step():
            pass
        figures = {
            "seconds to the first token": times[0] - started,
            "tokens a second": (len(times) - 1) / (times[-1] - times[0]),
        }
print(json.dumps(figures))
"""


def measure(model, huge_pages, work):
    return json.loads(subprocess.check_output([sys.executable, "-c", CHILD, model, huge_pages, work]))


if __name__ == "__main__":
    model = sys.argv[1]
    rounds = int(sys.argv[2]) if len(sys.argv) > 2 else 5
    measure(model, "with", "cleanup")  # Saves the job's prefixes, and brings the model into the file cache.
    samples = {}
    for _ in range(rounds):
        for work in ("cleanup", "reply"):
            for huge_pages in ("with", "without"):
                for name, value in measure(model, huge_pages, work).items():
                    samples.setdefault(f"{name}, {huge_pages}", []).append(value)
    for name, values in sorted(samples.items()):
        print(f"{name}: {median(values):.2f}, from {min(values):.2f} to {max(values):.2f}")
