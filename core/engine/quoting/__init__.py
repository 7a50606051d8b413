"""Values taken from a text: the model writes a draft of them, and code then finds each in the text."""
