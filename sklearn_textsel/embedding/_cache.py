"""Remember the vectors of texts, so that folds and searches encode each text once."""

import hashlib
import os
import sqlite3
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Vectors = dict[bytes, NDArray[np.float32]]
Result = TypeVar("Result")

# This variable may name a file, which processes and runs then share.
_VARIABLE, _IN_MEMORY = "TEXTSEL_VECTOR_CACHE", ":memory:"
# In memory, the oldest vectors are dropped beyond this many bytes.
_MAX_BYTES = 1_000_000_000
_WAIT_SECONDS = 60
_SCHEMA = "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)"
_LOCK = threading.Lock()


def keys_of(texts: list[str], settings: bytes) -> list[bytes]:
    """Return a key for each text's vector. `settings` must hold all else that the vector depends on."""
    return [hashlib.sha256(settings + text.encode(errors="surrogatepass")).digest() for text in texts]


def recall(keys: list[bytes]) -> Vectors:
    """Return the vectors that are known among `keys`."""

    def select_vectors(database: sqlite3.Connection) -> Vectors:
        found = ((key, database.execute("SELECT vector FROM vectors WHERE key = ?", [key]).fetchone()) for key in keys)
        return {key: np.frombuffer(row[0], np.float32) for key, row in found if row}

    return _run_transaction(select_vectors)


def remember(vectors: Vectors) -> None:
    """Keep some vectors of one size."""
    rows = [(key, vector.tobytes()) for key, vector in vectors.items()]

    def insert_vectors(database: sqlite3.Connection) -> None:
        database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)
        if rows and _path() == _IN_MEMORY:
            room = _MAX_BYTES // len(rows[0][1])
            database.execute("DELETE FROM vectors WHERE rowid <= (SELECT max(rowid) FROM vectors) - ?", [room])

    _run_transaction(insert_vectors)


def _path() -> str:
    return os.environ.get(_VARIABLE) or _IN_MEMORY


def _run_transaction(operation: Callable[[sqlite3.Connection], Result]) -> Result:
    with _LOCK:
        if (path := _path()) == _IN_MEMORY:
            with _get_memory_database(os.getpid()) as database:
                return operation(database)
        # The file may be deleted during a transaction. The second attempt creates it again.
        with suppress(sqlite3.Error):
            return _run_file_transaction(path, operation)
        try:
            return _run_file_transaction(path, operation)
        except sqlite3.Error as error:
            raise OSError(f"{_VARIABLE} names {path}, which cannot be used as a cache of vectors: {error}.") from None


def _run_file_transaction(path: str, operation: Callable[[sqlite3.Connection], Result]) -> Result:
    """Open a new connection, because SQLite refuses to write through one whose file was deleted or replaced."""
    with suppress(OSError):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path, _WAIT_SECONDS)) as database, database:
        database.execute(_SCHEMA)
        return operation(database)


@cache
def _get_memory_database(process_id: int) -> sqlite3.Connection:
    """Each `process_id` needs its own connection, since one must not be used after a fork."""
    database = sqlite3.connect(_IN_MEMORY, check_same_thread=False)
    database.execute(_SCHEMA)
    return database
