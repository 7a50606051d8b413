"""Markdown and plain text, with the syntax of Obsidian and Logseq."""
