"""Prints the vector instructions that llama.cpp was built with, as JSON."""

import json

from llmkit.core.native.library import llama

if __name__ == "__main__":
    report = llama.llama_print_system_info().decode().lower()
    print(json.dumps([name for name in ("avx2", "avx512", "dotprod", "neon") if f" {name} = 1" in report]))
