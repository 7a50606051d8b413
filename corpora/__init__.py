"""The public data that `training` and `benchmarks` read. None of it is in this repository."""
