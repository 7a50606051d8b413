"""PDF, Word files and workbooks. Each is read through one library, which is imported when a file needs it."""
