"""Sessions, saved conversations, and what a chat samples with."""
