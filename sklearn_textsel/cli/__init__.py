"""The ``textsel`` command: options in, one library call, results out."""

from ._main import main

__all__ = ["main"]
