"""Turning a checkpoint of safetensors into a GGUF file."""
