"""Telling the quantisations of a GGUF repo apart by their file names."""

import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import PurePosixPath

from llmkit.core.plan.header import shard_names
from llmkit.core.plan.tiers import Prospect

_QUANT = re.compile(
    r"(?<![A-Z0-9])(?:UD-)?(?:[IT]?Q\d(?:_(?:K|X{0,2}[SML]|NL|\d))+|B?FP?(?:16|32)|MXFP4(?:_MOE)?)(?![A-Z0-9])"
)
_COMPANION = re.compile(r"(?<![a-z0-9])(mmproj|imatrix)(?![a-z0-9])|^(mtp|draft|eagle3?|dflash)[-_.]", re.IGNORECASE)
_UNQUANTISED = re.compile("B?FP?(?:16|32)")
_FAST_ENOUGH = re.compile(r"Q4|Q3|Q2|Q1|FP4")


def quantisations(names: Iterable[str]) -> dict[str, list[str]]:
    """Each quantisation's name, in capitals, and its files. Projectors and draft models are not the model."""
    found: dict[str, list[str]] = {}
    for name in sorted(names, key=lambda name: (len(name), name)):
        path = PurePosixPath(name)
        if path.suffix.lower() == ".gguf" and not _COMPANION.search(path.name):
            labels = _QUANT.findall(name.upper()) or [re.sub(r"-\d{5}-OF-\d{5}$", "", path.stem.upper())]
            found.setdefault(labels[-1], shard_names(name))
    return found


def best_fitting(sizes: Mapping[str, int], prospect: Callable[[int], Prospect]) -> str:
    """The largest quantisation that fits and is fast enough. Where none is, four bits if that fits: fewer cost much
    quality for little speed. Unquantised weights are twice the size of Q8_0 for no gain that shows."""
    quantised = [name for name in sizes if not _UNQUANTISED.fullmatch(name)]
    if not quantised:
        return min(sizes, key=lambda name: sizes[name])
    names = sorted(quantised, key=lambda name: sizes[name], reverse=True)
    for name in names:
        outlook = prospect(sizes[name])
        if outlook.suitable or (outlook.fits and _FAST_ENOUGH.search(name)):
            return name
    return names[-1]
