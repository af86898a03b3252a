"""The error that every front shows as a short message, and helpers for messages."""

from collections.abc import Collection, Iterable


class UsageError(ValueError):
    """Input that cannot be used. The message names the cause and, where there is one, the fix."""


def root_cause(error: Exception) -> Exception:
    while isinstance(error.__cause__, Exception):
        error = error.__cause__
    return error


def unknown(what: str, name: object, known: Iterable[str]) -> UsageError:
    return UsageError(f"unknown {what} {name!r}; choose from: {', '.join(known) or '(none)'}")


def require_known(what: str, names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise unknown(what, name, known)
