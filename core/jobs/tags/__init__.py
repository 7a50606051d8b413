"""`tags`: topic tags and an intent for a note."""
