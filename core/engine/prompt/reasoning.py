"""The markers that model families put around their reasoning."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ThoughtMarkers:
    open: str
    close: str

    def left_open(self, prompt: str) -> bool:
        return prompt.rstrip().endswith(self.open)


# Keyed by text that only a template of that family holds.
_FAMILIES = {
    "</think>": ThoughtMarkers("<think>", "</think>"),
    "<think>": ThoughtMarkers("<think>", "</think>"),
    "<channel|>": ThoughtMarkers("<|channel>thought", "<channel|>"),
    "[THINK]": ThoughtMarkers("[THINK]", "[/THINK]"),
    "<seed:think>": ThoughtMarkers("<seed:think>", "</seed:think>"),
    "<|START_THINKING|>": ThoughtMarkers("<|START_THINKING|>", "<|END_THINKING|>"),
    "<|channel|>analysis": ThoughtMarkers(
        "<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"
    ),
}


def thought_markers(template: str) -> ThoughtMarkers | None:
    return next((markers for sign, markers in _FAMILIES.items() if sign in template), None)
