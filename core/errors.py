"""Every failure that llmkit reports. A message is one line that names the cause and the cure."""


class LlmkitError(Exception):
    """The base class. `code` appears in JSON error records, and `exit_code` ends the command line."""

    code = "error"
    exit_code = 1


class InferenceError(LlmkitError):
    """llama.cpp could not compute a result."""

    code = "inference_failed"


class CancelledError(InferenceError):
    """The work was cancelled, or its engine closed, before it had a result."""

    code = "cancelled"


class WriteError(LlmkitError):
    """A file or stream could not be written."""

    code = "write_failed"


class UsageError(LlmkitError):
    """An argument, setting, grammar, schema or template is wrong, so no input could succeed."""

    code = "usage"
    exit_code = 2


class InputError(LlmkitError):
    """One input cannot be read or used."""

    code = "bad_input"
    exit_code = 2


class ModelError(LlmkitError):
    """The model cannot be found, fetched or loaded."""

    code = "model_unavailable"
    exit_code = 3


class ModelRefusedError(ModelError):
    """The Hub answered, and will not serve this model."""


class DoesNotFitError(LlmkitError):
    """The model needs more memory than the machine has."""

    code = "does_not_fit"
    exit_code = 4


class InputTooLongError(LlmkitError):
    """The prompt leaves no room in the context."""

    code = "input_too_long"
    exit_code = 5

    def __init__(self, message: str, tokens: int = 0, context_size: int = 0) -> None:
        super().__init__(message)
        self.tokens = tokens
        self.context_size = context_size


class IncompleteOutputError(LlmkitError):
    """Structured output was cut short or is invalid, or the model never finished thinking."""

    code = "incomplete_output"
    exit_code = 6


class UnfitError(IncompleteOutputError):
    """The values that a text states do not meet the schema."""

    @property
    def cause(self) -> str:
        return str(self).rpartition("; ")[0]
