"""From bytes to documents and records, and back. Only this package knows file formats."""
