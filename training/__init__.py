"""From public data to each weight file that llmkit ships. `python -m training --help` says how."""
