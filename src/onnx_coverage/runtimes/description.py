"""All that the main process knows of a runtime, which it never imports."""

from msgspec import Struct


class Optimizers(Struct, frozen=True):
    """The options that switch a runtime's graph optimizers off, so that `check` can find the one at fault."""

    level_option: str
    levels: tuple[str, ...]  # from none at all to the most
    disable_option: str  # takes names joined by "+"
    names: tuple[str, ...]  # general passes last: turning one off can hide a fusion's fault by denying it its pattern


class Description(Struct, frozen=True, kw_only=True):
    """Describes a runtime. Without `packages` or `npm` it cannot be identified, and its verdicts are never cached."""

    adapter: str  # "module:Class", a subclass of `base.Runtime`
    options: tuple[str, ...] | None = ()  # None allows any, and one that ends in a dot any that starts with it
    path_options: tuple[str, ...] = ()  # those that name files; a run that uses one is not cached
    command_options: tuple[str, ...] = ()  # those that hold a program and its arguments; not cached either
    cached_only_with: tuple[tuple[str, str], ...] = ()  # options, and the one value whose verdicts may be cached
    distribution: str = ""  # what pip installs it as
    companions: tuple[str, ...] = ()  # what `version=` must install beside it
    npm: str = ""  # what npm installs it as
    runs_apart: bool = False  # whether its adapter takes the folder of a release, which is then not on the Python path
    family: str = ""  # the package of the runtime that it is a build of
    packages: tuple[str, ...] = ()  # the import names of all that decides its verdicts, its own first
    variables: str = ""  # a pattern for the start of the names of environment variables that steer it
    environment: tuple[tuple[str, str], ...] = ()  # set in workers before it is imported
    optimizers: Optimizers | None = None
    script: str = ""  # Python for a bug report: it runs `model` on `inputs`, given its `options`, and sets `got`

    @property
    def takes_version(self) -> bool:
        """Whether `version=` names a release to install, rather than an option of its own."""
        return bool(self.distribution or self.npm) and self.options is not None and "version" not in self.options
