"""`extract-tasks` and `decompose`: which sentences to judge, and what their words say about who and when."""
