"""How good each job's answers are. A file has the benchmarks of one family of jobs."""
