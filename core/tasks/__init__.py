"""The rules behind `extract-tasks`: which sentences to judge, and what their own words say about who and when."""
