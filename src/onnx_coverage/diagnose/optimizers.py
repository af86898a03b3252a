"""Finds the optimizer that breaks a model."""

from collections.abc import Callable

from ..runtimes.spec import RuntimeSpec


def unoptimized(spec: RuntimeSpec) -> RuntimeSpec | None:
    """The same runtime with its optimizations off, where it has that switch and it is not off already."""
    switches = spec.description.optimizers
    if switches is None or dict(spec.options).get(switches.level_option) == switches.levels[0]:
        return None
    return spec.with_option(switches.level_option, switches.levels[0])


def blame(spec: RuntimeSpec, works: Callable[[RuntimeSpec], bool]) -> tuple[list[str], str]:
    """The fewest optimizers that must be off for the model to work; failing that, the first level that breaks it."""
    switches = spec.description.optimizers
    assert switches is not None
    already = dict(spec.options).get(switches.disable_option, "")

    def works_without(names: list[str]) -> bool:
        return works(spec.with_option(switches.disable_option, "+".join([already, *names])))

    candidates = list(switches.names)
    if not works_without(candidates):
        breaking = (level for level in switches.levels[1:] if not works(spec.with_option(switches.level_option, level)))
        return [], next(breaking, switches.levels[-1])
    needed: list[str] = []
    while candidates and not (needed and works_without(needed)):
        # The last of the shortest prefix that works is needed.
        low, high = 0, len(candidates)
        while high - low > 1:
            middle = (low + high) // 2
            if works_without(needed + candidates[:middle]):
                high = middle
            else:
                low = middle
        needed.append(candidates[high - 1])
        candidates = candidates[: high - 1]
    return sorted(needed), ""
