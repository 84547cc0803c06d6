"""Reads and writes `history.sqlite`, which holds every run's statistics by generation in about a kilobyte per run."""

import contextlib
import json
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from semdeap.errors import InputError
from semdeap.problems.arrays import Array

HISTORY_FILE = "history.sqlite"

# Only the upper half of a float64 is stored. It has six decimal digits, and unlike a float32 it has the full exponent
# range, which the sizes of SGX programs need.
_DROPPED_BITS = 32
_STORED_TYPE = np.dtype("<u4")
_BUSY_TIMEOUT = 60  # seconds to wait for another connection's lock


def pack_history(column_names: Sequence[str], history: Array) -> bytes:
    """Return the compressed form of `history`, a float64 array of shape (generation_count, len(column_names)).

    The format is one line of JSON with `column_names`, then the values in column-major order. Their bytes are shuffled,
    as in HDF5: the first bytes of all values come first, and so on, which compresses better.
    """
    bit_patterns = np.ascontiguousarray(history.T).view(np.uint64)
    rounding_offset = 1 << (_DROPPED_BITS - 1)
    upper_halves = ((bit_patterns + rounding_offset) >> _DROPPED_BITS).astype(_STORED_TYPE)
    byte_planes = upper_halves.view(np.uint8).reshape(-1, _STORED_TYPE.itemsize).T
    return zlib.compress(json.dumps(column_names).encode() + b"\n" + byte_planes.tobytes(), level=1)


def unpack_history(packed: bytes) -> tuple[list[str], Array]:
    """Return the column names and the history that `pack_history` compressed to `packed`."""
    header, _, body = zlib.decompress(packed).partition(b"\n")
    column_names = json.loads(header)
    byte_planes = np.frombuffer(body, np.uint8).reshape(_STORED_TYPE.itemsize, -1)
    upper_halves = byte_planes.T.copy().view(_STORED_TYPE)
    values = (upper_halves.astype(np.uint64) << _DROPPED_BITS).view(np.float64)
    return column_names, values.reshape(len(column_names), -1).T


class HistoryDatabase:
    """A connection to the `history.sqlite` of a results directory."""

    def __init__(self, directory: Path, writable: bool = False) -> None:
        """Open the database in `directory`. If `writable`, create it if it is missing."""
        self._path = directory / HISTORY_FILE
        if writable:
            self._connection = self._open_connection("rwc")
            self._connection.execute(
                "CREATE TABLE IF NOT EXISTS history (problem, setup, run, data, PRIMARY KEY (problem, setup, run))"
            )
        else:
            with self._translate_read_errors():
                self._connection = self._open_connection("rw")  # "ro" could not roll back a killed sweep's journal

    def _open_connection(self, mode: str) -> sqlite3.Connection:
        """Return a connection with the SQLite access `mode`."""
        return sqlite3.connect(f"{self._path.resolve().as_uri()}?mode={mode}", uri=True, timeout=_BUSY_TIMEOUT)

    @contextlib.contextmanager
    def _translate_read_errors(self) -> Iterator[None]:
        """Raise `InputError` in place of an error in the block that a missing or corrupt file causes."""
        try:
            yield
        except (sqlite3.Error, zlib.error, ValueError) as error:
            cause = error if self._path.exists() else "it is missing"
            raise InputError(f"{self._path} cannot be read: {cause}; runs.csv still has each run's result") from None

    def check_readable(self) -> None:
        """Raise `InputError` if the file is truncated or is not a database."""
        with self._translate_read_errors():
            self._connection.execute("SELECT count(*) FROM sqlite_master")

    def insert_histories(self, rows: Iterable[tuple[str, str, int, bytes]]) -> None:
        """Store `rows` of problem name, setup name, run number and packed history, in one transaction."""
        with self._connection:
            self._connection.executemany("INSERT OR REPLACE INTO history VALUES (?, ?, ?, ?)", rows)

    def read_histories(self, problem: str, setup: str, limit: int = -1) -> list[tuple[int, list[str], Array]]:
        """Return the run number, column names and history of the first `limit` runs of a group; -1 reads all."""
        query = "SELECT run, data FROM history WHERE problem = ? AND setup = ? ORDER BY run LIMIT ?"
        with self._translate_read_errors():
            rows = self._connection.execute(query, (problem, setup, limit))
            return [(run, *unpack_history(packed)) for run, packed in rows]

    def close(self) -> None:
        """Close the connection."""
        self._connection.close()
