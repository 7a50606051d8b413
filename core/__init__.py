"""Everything but the terminal. Nothing here prints; notices go to the `llmkit` logger."""
