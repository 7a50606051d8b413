"""Which language a text is in, its words, and its sentences."""
