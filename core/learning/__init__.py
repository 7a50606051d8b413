"""What is learnt from the user's own examples, by embedding."""
