"""From messages to token ids, and from a reply's tokens back to text."""
