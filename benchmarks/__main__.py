"""python -m benchmarks [NAME ...]"""

import sys
from importlib import import_module

NAMES = ("alpha", "paired", "rows", "collection", "rehearsal", "recall")

for name in sys.argv[1:] or NAMES:
    if name not in NAMES:
        sys.exit(f"There is no benchmark {name}. Use one of {', '.join(NAMES)}.")
    import_module(f"benchmarks.{name}").main()
