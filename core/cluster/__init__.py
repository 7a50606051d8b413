"""Running a job on the nodes of a Ray cluster. Ray is imported only when one is used."""
