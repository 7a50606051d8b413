"""Whether a model of some size makes a good default on a machine."""

from llmkit.core.plan.machine import Machine

_MIN_TOKENS_PER_SECOND = 5
_CORE_BYTES_PER_SECOND = 7e9
_MEMORY_BYTES_PER_SECOND = 50e9
_WORKING_BYTES = 384 * 2**20


def suitable(file_bytes: int, machine: Machine) -> bool:
    """Each token reads the whole file once, so its size bounds the speed as well as the memory."""
    bandwidth = min(machine.cores * _CORE_BYTES_PER_SECOND, _MEMORY_BYTES_PER_SECOND)
    fits = file_bytes * 1.2 + _WORKING_BYTES <= machine.available_bytes
    return fits and bandwidth / file_bytes >= _MIN_TOKENS_PER_SECOND
