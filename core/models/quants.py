"""Telling the quantisations of a GGUF repo apart by their file names."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from llmkit.core.plan.header import shard_names

_QUANT = re.compile(
    r"(?<![A-Z0-9])(?:UD-)?(?:[IT]?Q\d(?:_(?:K|X{0,2}[SML]|NL|\d))+|B?FP?(?:16|32)|MXFP4(?:_MOE)?)(?![A-Z0-9])"
)
_COMPANION = re.compile(r"(?<![a-z0-9])(mmproj|imatrix)(?![a-z0-9])|^(mtp|draft|eagle3?|dflash)[-_.]", re.IGNORECASE)
_PREFERRED = ("Q4_K_M", "UD-Q4_K_M", "UD-Q4_K_XL", "Q4_0", "Q4_K_S", "IQ4_XS", "Q5_K_M", "Q6_K", "Q8_0")


def quantisations(names: Iterable[str]) -> dict[str, list[str]]:
    """Each quantisation's name, in capitals, and its files. Projectors and draft models are not the model."""
    found: dict[str, list[str]] = {}
    for name in sorted(names, key=lambda name: (len(name), name)):
        path = PurePosixPath(name)
        if path.suffix.lower() == ".gguf" and not _COMPANION.search(path.name):
            labels = _QUANT.findall(name.upper()) or [re.sub(r"-\d{5}-OF-\d{5}$", "", path.stem.upper())]
            found.setdefault(labels[-1], shard_names(name))
    return found


def preferred(available: Iterable[str]) -> str:
    return min(available, key=lambda quant: _PREFERRED.index(quant) if quant in _PREFERRED else len(_PREFERRED))
