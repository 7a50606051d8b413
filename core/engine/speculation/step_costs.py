"""What a step of so many tokens costs on this machine, where a step of one costs 1."""

from collections.abc import Callable

_PROBED_SIZE = 4
_FIRST_UNIT_AFTER, _UNIT_EVERY = 3, 48
_MOST_SURPRISE = 2.5  # One slow step, as when another process starts, must not rule a size out.
_FADING = 0.002


class StepCosts:
    def __init__(self, expected: Callable[[int], float]) -> None:
        """`expected` gives the costs until steps have been measured. It changes when the weights are repacked."""
        self._expected = expected
        self._start_over()

    def _start_over(self) -> None:
        self._measured_under = self._expected(_PROBED_SIZE)
        self._unit_seconds, self._has_timed_unit, self._steps_to_unit = 0.0, False, _FIRST_UNIT_AFTER
        self._corrections: dict[int, float] = {}
        self._usual_correction = 1.0

    def __call__(self, tokens: int) -> float:
        return self._expected(tokens) * (1.0 if tokens == 1 else self._corrections.get(tokens, self._usual_correction))

    @property
    def unit_is_stale(self) -> bool:
        """Whether a step of one token should be timed. Without one, a run of larger steps cannot tell if it gains."""
        return self._steps_to_unit <= 0

    def in_steps(self, seconds: float) -> float:
        return seconds / self._unit_seconds if self._unit_seconds else 0.0

    def record(self, tokens: int, seconds: float) -> None:
        if self._expected(_PROBED_SIZE) != self._measured_under:
            self._start_over()
        unit = seconds / self._expected(tokens)
        self._unit_seconds = self._unit_seconds or unit
        if tokens == 1:
            self._record_unit(unit)
            return
        self._steps_to_unit -= 1
        surprise = min(unit / self._unit_seconds, _MOST_SURPRISE)
        known = self._corrections.get(tokens)
        before, rate = (known, 0.2) if known else (self._usual_correction, 0.5)
        self._corrections[tokens] = before + rate * (surprise - before)
        self._usual_correction += 0.2 * (surprise - self._usual_correction)
        self._unit_seconds *= 1 + 0.05 * (surprise / before - 1)  # The whole machine may have changed its speed.

    def _record_unit(self, seconds: float) -> None:
        # So far the unit was inferred from larger steps. Where they were too dear, that is their fault.
        scale = 1.0 if self._has_timed_unit else max(1.0, min(self._unit_seconds / seconds, _MOST_SURPRISE))
        self._unit_seconds = self._unit_seconds / scale + 0.3 * (seconds - self._unit_seconds / scale)
        self._has_timed_unit, self._steps_to_unit = True, _UNIT_EVERY

        def faded(correction: float) -> float:
            """So that a size that was given up is tried again some day."""
            return correction * scale + _FADING * (1 - correction * scale)

        self._corrections = {tokens: faded(correction) for tokens, correction in self._corrections.items()}
        self._usual_correction = faded(self._usual_correction)
