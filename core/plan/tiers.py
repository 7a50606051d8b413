"""How a model would do on a machine, told from its file's size alone, before its header has been read."""

from dataclasses import dataclass

from llmkit.core.machine.probe import Machine
from llmkit.core.plan import speed
from llmkit.core.settings import Settings

_MIN_TOKENS_PER_SECOND = 5
_WORKING_BYTES = 256 * 2**20
_TYPICAL_LAYERS = 32


@dataclass(frozen=True)
class Prospect:
    memory_bytes: int
    fits: bool
    tokens_per_second: tuple[float, float]

    @property
    def suitable(self) -> bool:
        return self.fits and sum(self.tokens_per_second) / 2 >= _MIN_TOKENS_PER_SECOND


def prospect(file_bytes: int, machine: Machine, settings: Settings) -> Prospect:
    needed = int(file_bytes * 1.15) + _WORKING_BYTES
    vram = sum(machine.vram_budgets(settings))
    room = machine.ram_budget(settings) + (0 if machine.gpu_shares_ram else vram)
    on_gpu = min(1.0, vram / needed)
    rates = speed.tokens_per_second(
        machine,
        speed.memory_bandwidth(machine, machine.cores),
        layers=_TYPICAL_LAYERS,
        ram_bytes=file_bytes * (1 - on_gpu),
        vram_bytes=file_bytes * on_gpu,
    )
    return Prospect(needed, needed <= room, rates)
