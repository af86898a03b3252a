"""The cores and memory that this process may use, which in a container are not the machine's.

The libraries are slow to load, and a run that is all cached needs neither.
"""

import math
import os
from functools import cache

_WORKER_MB = 400  # what a worker needs for the built-in suites, with room to spare


@cache
def usable_megabytes() -> float:
    import proclimits
    import psutil

    budget = proclimits.get_memory_budget()
    return (budget.limit if budget else psutil.virtual_memory().total) / 2**20


def default_jobs() -> int:
    import proclimits

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quota = math.ceil(proclimits.get_cpu_limit() or cores)
    return max(1, min(cores, quota, int(usable_megabytes() / _WORKER_MB)))
