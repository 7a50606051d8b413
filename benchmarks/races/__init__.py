"""How fast llmkit is beside llama.cpp's own programs, which are called the peer here."""
