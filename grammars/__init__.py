"""GBNF grammars that ship with llmkit."""
