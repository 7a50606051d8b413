"""The rules of spoken language: what may be taken out of a transcript, and how the rest closes up."""
