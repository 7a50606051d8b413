"""Running the real command, as a shell would."""

import json
import subprocess
import sys
from dataclasses import dataclass

COMMAND = [sys.executable, "-m", "llmkit"]


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def records(self):
        return [json.loads(line) for line in self.out.splitlines()]

    def fails(self, code, *phrases):
        """Whether it ended with this code, no result, and one line that holds each phrase."""
        return (self.code, self.out, self.err.count("\n")) == (code, "", 1) and all(p in self.err for p in phrases)


def llmkit(*args, stdin=None, **options):
    data = stdin.encode() if isinstance(stdin, str) else stdin
    source = {"stdin": subprocess.DEVNULL} if data is None else {"input": data}
    done = subprocess.run([*COMMAND, *map(str, args)], capture_output=True, timeout=240, **source, **options)
    outcome = Outcome(done.returncode, done.stdout.decode(), done.stderr.decode())
    assert "Traceback" not in outcome.err
    assert "\x1b" not in outcome.err
    return outcome


def start(*args, **options):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*COMMAND, *map(str, args)], **(pipes | options))
