"""The error that every front shows as a short message."""

from collections.abc import Iterable


class UsageError(ValueError):
    """Input that cannot be used. The message names the cause and, where there is one, the fix."""


def unknown(what: str, name: object, known: Iterable[str]) -> UsageError:
    return UsageError(f"unknown {what} {name!r}; choose from: {', '.join(known) or '(none)'}")
