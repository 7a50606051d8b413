"""The one generation loop, and the handle that drives it."""
