"""Run a command as a well-behaved process: one line for a mistake, and the usual exit statuses."""

import atexit
import gc
import io
import os
import re
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import PurePath
from typing import Any

from ._app import app
from ._output import note

_PARAMETERS = "text|label|label_separator|label_source|none_label|separator|sheet|encoding|device"
_BROKEN_PIPE_STATUS = 141
_OBJECTS_BETWEEN_COLLECTIONS = 200_000
_EXIT_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


def _as_options(message: Any, arguments: Sequence[str]) -> str:
    """Turn the library's advice about parameters into one line of advice about options.

    File names among the `arguments`, and quoted values, are the user's text and stay as they are.
    """
    values = [argument.partition("=")[2] if argument.startswith("--") else argument for argument in arguments]
    names = {name for value in values for name in (value, str(PurePath(value)), PurePath(value).name) if "=" in name}
    quoted = r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
    user_text = "|".join([*map(re.escape, sorted(names, key=len, reverse=True)), quoted])

    def replace_match(match: re.Match[str]) -> str:
        if match["flag"]:
            return f"--{'no-' * (match['value'] == 'False')}{match['flag']}"
        return f"--{match['name'].replace('_', '-')}=" if match["name"] else match[0]

    pattern = rf"{user_text}|(?<![^\s(])(?:(?P<flag>header|quoting)=(?P<value>True|False)|(?P<name>{_PARAMETERS})=)"
    return re.sub(pattern, replace_match, " ".join(str(message).splitlines()))


@contextmanager
def _exit_on_signals() -> Iterator[None]:
    """Turn SIGTERM and SIGHUP into an exception, so that a temporary file is removed."""
    is_main_thread = threading.current_thread() is threading.main_thread()
    # nohup ignores SIGHUP, and the command must keep running under it.
    handlers = {
        number: signal.signal(number, lambda number, _: sys.exit(128 + number))
        for number in _EXIT_SIGNALS
        if is_main_thread and signal.getsignal(number) != signal.SIG_IGN
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler or signal.SIG_DFL)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run ``textsel`` and return its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    if arguments is None:
        # The libraries make a million objects that live until the end. Looking for cycles among them, while they are
        # imported and again at exit, would take a quarter of a short run.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)
    arguments = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]

    def show_warning(message: Any, *_: Any, **__: Any) -> None:
        note(f"textsel: warning: {_as_options(message, arguments)}")

    try:
        with warnings.catch_warnings(), _exit_on_signals():
            warnings.showwarning = show_warning
            status = app(arguments, prog_name="textsel", standalone_mode=False)
        sys.stdout.flush()
    except (BrokenPipeError, SystemExit) as error:
        # Typer turns a closed pipe into status 1.
        if isinstance(error, SystemExit) and not isinstance(error.__context__, BrokenPipeError):
            raise
        # The reader, such as head, has had enough. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _BROKEN_PIPE_STATUS
    except (ValueError, TypeError, OSError, ImportError) as error:
        note(f"textsel: {_as_options(error, arguments)}")
        return 1
    except MemoryError as error:
        note(f"textsel: There is not enough memory for this input. {_as_options(error, arguments)}".rstrip())
        return 1
    except Exception as error:
        if not hasattr(error, "format_message"):  # Typer's usage errors have no public base class.
            raise
        note(f"textsel: {error.format_message()} See textsel --help.")
        return 2
    return status or 0
