"""What stands in extracted data for a value that the text does not state.

Such a gap becomes null if the schema allows that, is left out if it may be, and otherwise is the empty string.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeAlias

from jsonschema import ValidationError

_Path: TypeAlias = tuple[str | int, ...]
_LEFT_OUT = object()


def with_gaps_filled(data: Any, find_faults: Callable[[Any], Iterable[ValidationError]]) -> Any:
    data = _filled(data, {})
    faults = with_causes(find_faults(data))
    refused = [tuple(fault.absolute_path) for fault in faults if fault.instance is None]
    fillers: dict[_Path, object] = dict.fromkeys(refused, _LEFT_OUT)
    if () in fillers:
        return ""
    for fault in with_causes(find_faults(_filled(data, fillers))):
        if fault.validator == "required" and isinstance(fault.validator_value, list):
            required = [(*fault.absolute_path, name) for name in fault.validator_value]
            fillers.update((path, "") for path in required if path in fillers)
    return _filled(data, fillers)


def _filled(data: Any, fillers: Mapping[_Path, object], path: _Path = ()) -> Any:
    """A copy in which each gap has its filler, or else is null. An empty string in a list is left out."""
    if isinstance(data, list):
        return [_filled(item, fillers, (*path, at)) for at, item in enumerate(each for each in data if each != "")]
    if isinstance(data, dict):
        kept = [name for name in data if fillers.get((*path, name)) is not _LEFT_OUT]
        return {name: _filled(data[name], fillers, (*path, name)) for name in kept}
    if data is None or data == "":
        return "" if fillers.get(path) == "" else None
    return data


def with_causes(faults: Iterable[ValidationError]) -> Iterator[ValidationError]:
    """The fault of an `anyOf` holds those of its branches."""
    for fault in faults:
        yield fault
        yield from with_causes(fault.context or ())
