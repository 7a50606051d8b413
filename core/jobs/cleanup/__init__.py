"""`cleanup`: what may be taken out of a transcript, and how the rest is punctuated."""
