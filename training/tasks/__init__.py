"""The weights of `extract-tasks`. A language model wrote everything in labels/."""
