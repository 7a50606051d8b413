"""The parts of `llmkit chat`: its state, its slash commands and its line editor."""
