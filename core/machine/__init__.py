"""Probes of this machine: its memory, cores, GPUs, disk and load."""
