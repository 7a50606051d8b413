"""Open language models on your own machine. See docs/api.md.

The public names are listed in `__init__.pyi`. Each is imported on first use, so that `llmkit --help` does not pay for
llama.cpp.
"""

import lazy_loader

__version__ = "0.1.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
