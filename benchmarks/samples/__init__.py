"""Seeded samples of the public data sets. None has a row on which `training` fits a weight."""
