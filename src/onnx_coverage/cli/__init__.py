"""The `onnx-coverage` command."""

import io
import os
import signal
import sys
from collections.abc import Sequence

from ..errors import UsageError
from ..text import printable
from .parser import build_parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Exit status: 0 done, 1 a gate, `diff` or `check` found a problem, 2 unusable input, 3 inconclusive."""
    options = build_parser().parse_args(arguments)
    from . import commands  # after parsing, so that --help loads nothing

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    for name in ("SIGTERM", "SIGHUP"):  # a cancelled CI job and a closed terminal clean up like Ctrl-C
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) != signal.SIG_IGN:  # nohup ignores the second
            signal.signal(number, signal.default_int_handler)
    try:
        status: int = getattr(commands, options.command)(options)
        sys.stdout.flush()
    except BrokenPipeError:  # `| head` has read enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + 13
    except (UsageError, OSError) as error:
        print(f"onnx-coverage: error: {printable(str(error))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("onnx-coverage: interrupted", file=sys.stderr)
        return 130
    return status
