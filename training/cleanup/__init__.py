"""The weights of `cleanup`."""
