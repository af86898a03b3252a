"""A disposable store of plain data. Whatever goes wrong with it is a miss, never an error or a wrong value."""

import contextlib
import sqlite3
import time
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import platformdirs

T = TypeVar("T")

SIZE_LIMIT = 512 * 2**20
_FILE = "cache-1.sqlite"


class Cache:
    def __init__(self, folder: Path, *, is_kept: bool = True) -> None:
        self.folder, self.is_kept = folder, is_kept
        self._used: list[str] = []
        self._connection: sqlite3.Connection | None = None
        for _ in range(2):  # a damaged file is removed by the first try
            if self._connection is None:
                with self._forgiving():
                    self._connection = self._connect()

    @property
    def usable(self) -> bool:
        return self._connection is not None

    def _connect(self) -> sqlite3.Connection:
        self.folder.mkdir(parents=True, exist_ok=True)
        connection = sqlite3.connect(self.folder / _FILE, timeout=10)
        # The journal covers a killed process, and the checksums cover a power cut.
        connection.executescript(
            "PRAGMA synchronous = OFF; PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = TRUNCATE;"
            "CREATE TABLE IF NOT EXISTS entry (key TEXT PRIMARY KEY, used INTEGER, checksum INTEGER, value BLOB)"
        )
        return connection

    @contextlib.contextmanager
    def _forgiving(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, UnicodeDecodeError) as error:
            name = getattr(error, "sqlite_errorname", "")
            if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")):
                with contextlib.suppress(OSError):
                    (self.folder / _FILE).unlink()
            self._connection = None

    def get(self, key: str, kind: type[T]) -> T | None:
        row = None
        if self._connection:
            with self._forgiving():
                row = self._connection.execute(
                    "SELECT used, checksum, value FROM entry WHERE key = ?", (key,)
                ).fetchone()
        if row is None:
            return None
        used, checksum, value = row
        if not isinstance(value, bytes) or checksum != _checksum(key, value):
            return None
        if used != _hour():
            self._used.append(key)
        return msgspec.msgpack.decode(value, type=kind)

    def put(self, entries: Mapping[str, Any]) -> None:
        if self._connection and entries:
            encoded = ((key, msgspec.msgpack.encode(value)) for key, value in entries.items())
            rows = ((key, _hour(), _checksum(key, value), value) for key, value in encoded)
            with self._forgiving(), self._connection:
                self._connection.executemany("REPLACE INTO entry VALUES (?, ?, ?, ?)", rows)

    def close(self) -> None:
        """Note what was used, and drop the least recently used entries beyond the size limit."""
        if connection := self._connection:
            with self._forgiving(), connection:
                connection.executemany("UPDATE entry SET used = ? WHERE key = ?", ((_hour(), k) for k in self._used))
                if (self.folder / _FILE).stat().st_size > SIZE_LIMIT:
                    connection.execute(
                        "DELETE FROM entry WHERE rowid IN (SELECT rowid FROM (SELECT rowid, "
                        "sum(length(value) + 200) OVER (ORDER BY used DESC, rowid DESC) AS total FROM entry) "
                        "WHERE total > ?)",
                        (SIZE_LIMIT // 2,),
                    )
            connection.close()


def cache_folder() -> Path:
    return platformdirs.user_cache_path("onnx-coverage").absolute()


def open_cache(scratch: Path, *, keep: bool) -> Cache:
    """The user's cache, or one in `scratch` that lasts for this run: workers share built cases through it."""
    if keep:
        cache = Cache(cache_folder())
        if cache.usable:
            return cache
    return Cache(scratch, is_kept=False)


def _checksum(key: str, value: bytes) -> int:
    return zlib.crc32(value, zlib.crc32(key.encode()))


def _hour() -> int:
    return int(time.time() // 3600)
