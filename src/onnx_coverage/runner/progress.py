"""Tells the user how far a long run is. Short runs say nothing."""

import math
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

_QUIET = 2.0  # seconds before the first word
_LOG_INTERVAL = 5.0


class Progress:
    """Rewrites one line on a terminal. Elsewhere, or given `log`, it writes a line now and then."""

    def __init__(self, log: Callable[[str], None] | None = None) -> None:
        self._live = log is None and sys.stderr.isatty()
        self._log = log or (lambda line: print(line, file=sys.stderr, flush=True))
        self._due = time.monotonic() + (0.3 if self._live else _QUIET)
        if log is None and not self._live and sys.stderr is not sys.__stderr__:
            self._due = math.inf  # a gallery or a notebook would keep the lines as part of its output

    def say(self, line: str) -> None:
        self._log(line)

    def over(self, items: Iterable[T], total: int, stage: str) -> Iterator[T]:
        shown = False
        for done, item in enumerate(items, 1):
            yield item
            if time.monotonic() >= self._due:
                line, shown = f"{stage}: {done:,} of {total:,} ({done / total:.0%})", True
                self._due = time.monotonic() + (0.1 if self._live else _LOG_INTERVAL)
                if self._live:
                    print(f"\r{line}\x1b[K", end="", file=sys.stderr, flush=True)
                else:
                    self._log(line)
        if shown and self._live:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
