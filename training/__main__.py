"""Rebuilds the weight files in core/ from public data.

  tagger    jobs/cleanup/tagger.npz          drafts marks and capitals
  evidence  jobs/cleanup/evidence.npz        ranks the readings of a correction
  marks     jobs/cleanup/english_marks.toml  weighs the language model against the tagger
  tasks     jobs/tasks/weights.toml          ranks the sentences that may hold a task
  tags      notes/usual_weights.toml         is where the learner of `tags --write` starts

The second to the fourth depend on the tagger, so rebuild them after it.
"""

import argparse
import importlib
import importlib.util
from pathlib import Path

import llmkit
from corpora.clones import add_data_option

# Each module has a function `train`. They are imported on demand, since only the networks need PyTorch.
MODULES = {
    "tagger": "training.cleanup.tagger_network",
    "evidence": "training.cleanup.evidence_network",
    "marks": "training.cleanup.mark_weights",
    "tasks": "training.tasks.weights",
    "tags": "training.tag_weights",
}
NETWORKS = {"tagger", "evidence"}
INSTALL = "pip install -e '.[train]'"


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m training", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", default=list(MODULES), metavar="NAME", help="default: all")
    add_data_option(parser)
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - MODULES.keys():
        parser.error(f"there is no weight file '{min(unknown)}'; choose from {', '.join(MODULES)}")
    if not Path(llmkit.__file__).is_relative_to(Path(__file__).parents[1] / "llmkit"):
        parser.error(f"llmkit is not installed from this checkout, which would not get the weights; run {INSTALL}")
    if NETWORKS & set(arguments.names) and not importlib.util.find_spec("torch"):
        parser.error(f"the networks need PyTorch; run {INSTALL}")
    for name, module in MODULES.items():
        if name in arguments.names:
            print(f"== {name}", flush=True)
            importlib.import_module(module).train(arguments.data)


if __name__ == "__main__":
    main()
