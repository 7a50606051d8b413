"""Subtitles and transcripts: timed cues, joined into the turns of their speakers."""
