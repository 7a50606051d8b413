"""The KV cache: its size, the prefixes in it, and those saved to disk."""
