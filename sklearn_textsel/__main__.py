"""``python -m sklearn_textsel`` is the ``textsel`` command."""

import sys

from .cli import main

if __name__ == "__main__":
    sys.exit(main())
