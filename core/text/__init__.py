"""Text as people save it and as models write it. Pure Python, no model."""
