"""The one parser of front matter, and edits to the tags in it."""
