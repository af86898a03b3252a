"""The loop that a worker process runs."""

import gc
import os
import pickle
import queue
import sys
import threading
import traceback
import warnings
from typing import Any, BinaryIO

from ..errors import UsageError
from ..runtimes.base import ProgramDiedError
from .calls import Call, Died, Reply


def _receive(requests: BinaryIO, batches: "queue.SimpleQueue[Any]") -> None:
    try:
        while True:
            batches.put(pickle.load(requests))
    finally:
        os._exit(0)  # the main process is gone


def main() -> None:
    # Runtimes read and write the standard streams, so the conversation moves to private descriptors.
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(null, descriptor)
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    warnings.simplefilter("ignore")
    gc.set_threshold(20_000)  # imports and protobuf make many objects and few cycles
    batches: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_receive, args=(requests, batches), daemon=True).start()
    while True:
        for call in batches.get():
            answers.write(pickle.dumps(_answer(call)))
            answers.flush()


def _answer(call: Call[object]) -> Reply:
    try:
        return Reply(call.run())
    except UsageError as error:
        return Reply(error=UsageError(str(error)))
    except ProgramDiedError as error:
        return Reply(died=Died("crash", str(error), repeatable="SIGKILL" not in str(error)))
    except MemoryError:
        return Reply(Died("crash", "it ran out of memory"))
    except OSError as error:
        return Reply(error=UsageError(f"a worker cannot use its files: {error}"))
    except Exception:  # our own fault: never to be mistaken for a verdict
        return Reply(error=RuntimeError(f"{call} failed in a worker:\n{traceback.format_exc()}"))
