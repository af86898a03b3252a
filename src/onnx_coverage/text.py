"""Small conversions of text that people will read."""

import os
import re
import signal

# Control characters, bidirectional overrides, and what XML or UTF-8 cannot hold.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Spell out characters that would steer a terminal or break a file. Line breaks stay."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n").replace("\t", "\\t")


def utf8_name(name: str) -> str:
    """A file's name or an argument, as the same text in every locale."""
    try:
        return os.fsencode(name).decode(errors="surrogateescape")
    except UnicodeEncodeError:  # it did not come from the system
        return name


def system_name(text: str) -> str:
    """The file name that `utf8_name` reads as this text."""
    return os.fsdecode(text.encode(errors="surrogateescape"))


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def count(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def first_few(items: list[str], limit: int) -> str:
    listed = ", ".join(items[:limit])
    return f"{listed}, …" if len(items) > limit else listed


def death(status: int) -> str:
    """How a process ended, from its return code."""
    names = {-number: number.name for number in signal.Signals}
    return f"died of {names[status]}" if status in names else f"exited with status {status}"
