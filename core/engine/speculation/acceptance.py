"""How often the draft tokens of each source have lately been right."""

# What is assumed before any token has been checked. It weighs as much as `_PRIOR_TOKENS` checked ones.
_PRIOR_RATES = {"constraint": 0.85, "lookup8": 0.8, "lookup4": 0.6}
_SHORT_MATCH_PRIOR_RATE = 0.2
_PRIOR_TOKENS = 3
_DECAY = 0.98  # About the last 50 tokens count, so the rates follow a text that changes.


class AcceptanceRates:
    def __init__(self) -> None:
        self._counts: dict[str, tuple[float, float]] = {}

    def rate(self, source: str) -> float:
        accepted, checked = self._counts.get(source, (0, 0))
        prior = _PRIOR_RATES.get(source, _SHORT_MATCH_PRIOR_RATE)
        return (accepted + prior * _PRIOR_TOKENS) / (checked + _PRIOR_TOKENS)

    def record(self, source: str, was_right: bool) -> None:
        accepted, checked = self._counts.get(source, (0, 0))
        accepted, checked = accepted * _DECAY, checked * _DECAY + 1
        if was_right:
            accepted += 1
        self._counts[source] = accepted, checked
