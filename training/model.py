"""The language model whose answers are weighed.

The weights apply to any model, since each one's answers are put on a common scale when it is first used.
"""

MODEL = "smollm2-1.7b"
