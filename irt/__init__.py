"""Item response theory for AI benchmarks.

The names in `__init__.pyi` are the public interface. Every other module is internal.
"""

import lazy_loader

__version__ = "0.4.0"

# Each module is imported on first use, so that `import irt` and the help are instant.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
