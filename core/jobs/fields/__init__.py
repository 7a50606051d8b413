"""Extraction: the fields of a schema, filled from a record or a document."""
