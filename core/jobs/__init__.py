"""One file a job, over one runner for many inputs."""
