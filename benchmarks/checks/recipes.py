"""Runs the docs' shell lines as they are written, as a new user with a few sample files.

Those are the lines of `sh` blocks, and the lines after `$ ` in `console` blocks, whose output came from smollm2-1.7b on
these files. The README's lines that install llmkit are left out. The server's example needs curl and jq.

Run: python benchmarks/checks/recipes.py [DEFAULT MODEL [PAGE...]]
"""

import os
import re
import subprocess
import sys
import tempfile
from contextlib import contextmanager, nullcontext
from pathlib import Path

ROOT = Path(__file__).parents[2]
LABELS_PAGE = (ROOT / "docs/labels.md").read_text("utf-8")
FILES = {
    "reviews.txt": "The battery dies by noon.\nThe screen is sharp, and the price is fair.\n",
    "report.txt": "The roof was repaired in May. It cost less than planned, and has not leaked since.\n",
    "tickets.csv": "subject,body\nCrash,The app closes when I save.\nPrices,Is there a discount for schools?\n",
    "labelled.csv": "text,label\nIt crashes.,bug\nSaving fails.,bug\nHow much is it?,question\nIs it free?,question\n",
    "checked.csv": "text,label\nThe app crashed.,bug\nWhat does it cost?,question\n",
    "invoice.json": re.findall(r"```json\n(.*?)```", LABELS_PAGE, re.DOTALL)[0],
    "invoices/roof.txt": (
        "Example Roofing Ltd\nInvoice no. R-2041\nDate: 14 May 2026\n\n"
        "Roof repair 1,000.00\nVAT 200.00\nTotal to pay 1,200.00\n"
    ),
    "triage.toml": re.findall(r"```toml\n(.*?)```", LABELS_PAGE, re.DOTALL)[0],
    "memos/monday.txt": "um remember to uh call the the plumber by friday\n",
    "memo.txt": "we moved to sequel light comma at last period\n",
    "words.txt": "sequel light => SQLite\n",
    "meeting.vtt": "WEBVTT\n\n00:01.000 --> 00:04.000\n<v Priya>Um, I will send the budget by Friday.\n",
    "inbox/note.txt": "Priya will book the hall.\n",
    "documents/lease.txt": "The lease ends on 30 April 2029.\n",
    "mail/alert.eml": "From: a@example.org\nSubject: INC-2087\n\nThe disk is full.\n",
    "questions.txt": "How long is the loaf baked?\n",
    "notes/bread.md": "# Sourdough\n\nFeed the starter, and bake the loaf for forty minutes.\n",
    "notes/deploy.md": "The release was rolled back because a migration locked the orders table.\n",
}
TOPICS = {"baking": "Bake the loaf for {} minutes.", "cycling": "I rode the bicycle for {} miles."}
FILES |= {  # As many tagged notes as `tags --check` needs.
    f"vault/{tag}-{number}.md": f"---\ntags: [{tag}]\n---\n{text.format(number)}\n"
    for tag, text in TOPICS.items()
    for number in range(20, 28)
}
CHANGE = "git init -q && git add report.txt && echo 'The gutters are next.' >> report.txt"
SERVER_URL = "http://127.0.0.1:8080/v1"


def shell_lines(page):
    for kind, block in re.findall(r"^```(sh|console)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE):
        lines = block.splitlines() if kind == "sh" else re.findall(r"^\$ (.*)", block, re.MULTILINE)
        yield from (line for line in lines if line and "pip install" not in line)


@contextmanager
def served(environment):
    """Yield the URL of a server on a free port, since the usual one may be another program's."""
    command = ["llmkit", "serve", "--port", "0"]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as server:
        try:
            ready = next((line for line in server.stderr if "serving at" in line), None)
            if not ready:
                sys.exit("llmkit serve did not start")
            yield ready.split()[-1]
        finally:
            server.terminate()


def succeeds(line, home, environment):
    typed = {"input": "Hello\n"} if line.startswith("llmkit chat") else {"stdin": subprocess.DEVNULL}
    with served(environment) if SERVER_URL in line else nullcontext(SERVER_URL) as url:
        command = ["bash", "-o", "pipefail", "-c", line.replace(SERVER_URL, url)]
        done = subprocess.run(command, cwd=home, env=environment, capture_output=True, text=True, **typed)
    print(f"{done.returncode} $ {line}\n  {done.stdout[:200]!r} {done.stderr[-200:]!r}", flush=True)
    return not done.returncode


if __name__ == "__main__":
    model, *names = sys.argv[1:] or ["smollm2-135m"]
    pages = [Path(name) for name in names] or [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    with tempfile.TemporaryDirectory() as home:
        for name, text in FILES.items():
            Path(home, name).parent.mkdir(exist_ok=True)
            Path(home, name).write_text(text)
        environment = {"HF_HOME": str(Path.home() / ".cache/huggingface"), **os.environ, "HOME": home}
        environment |= {"LLMKIT_HOME": f"{home}/.llmkit", "LLMKIT_MODEL": model}
        subprocess.run(CHANGE, shell=True, cwd=home, check=True)
        results = [succeeds(line, home, environment) for page in pages for line in shell_lines(page)]
    sys.exit(not all(results))
