"""What every part of `Library` shares: the settings, the paths that callers give, and errors."""

import logging
import os
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import cached_property, partial, wraps
from pathlib import Path
from typing import Any, ParamSpec, Self, TypeVar

from upkin import setup, tidying
from upkin.core.errors import IndexDamagedError, UpkinError
from upkin.core.locations import unfinished_tidy
from upkin.core.progress import Collector, OnProgress, Progress
from upkin.core.settings import Settings, load_settings
from upkin.core.workers import Workers
from upkin.hosts.installation import outdated_installations

AnyPath = str | os.PathLike[str]
AnyPaths = AnyPath | Iterable[AnyPath]
AnyProgress = Progress | OnProgress | None

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")

log = logging.getLogger(__name__)


class Base:
    def __init__(self, *, jobs: int | None = None, **settings: Any) -> None:
        """`jobs` limits the worker processes. Other keywords override the settings file."""
        self._jobs = jobs
        self._overrides = settings
        self._resources = ExitStack()
        weakref.finalize(self, self._resources.close)
        if outdated_installations():
            setup.installer.upgrade()
        if unfinished_tidy().exists():
            tidying.moves.finish_interrupted(self.settings())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End the workers. The index is open only while a method runs, so threads may share it."""
        self._resources.close()
        vars(self).pop("_workers", None)
        vars(self).pop("_viewing_workers", None)

    def settings(self, **overrides: Any) -> Settings:
        """The settings in force at this moment."""
        given = {key: value for key, value in overrides.items() if value is not None}
        return load_settings(**self._overrides | given)

    @cached_property
    def _workers(self) -> Workers:
        """Kept from call to call, and with them the loaded model."""
        return self._resources.enter_context(Workers(self._jobs))

    @cached_property
    def _viewing_workers(self) -> Workers:
        """For what a screen waits for, which must not queue behind a scan. They load no model."""
        return self._resources.enter_context(Workers(self._jobs))


def operation(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """Has a public function raise only Upkin's errors, and start again on a rebuilt index."""

    @wraps(function)
    def guarded(*arguments: _Parameters.args, **keywords: _Parameters.kwargs) -> _Result:
        try:
            named = {name: _repeatable(value) for name, value in keywords.items()}
            work = partial(function, *map(_repeatable, arguments), **named)
            try:
                return work()
            except IndexDamagedError as error:
                log.warning("%s", error)
                return work()
        except BrokenPipeError:
            raise  # the caller's own, from its progress callback
        except OSError as error:
            raise UpkinError.of(error) from error

    return guarded


def _repeatable(argument: Any) -> Any:
    return list(argument) if isinstance(argument, Iterator) else argument


def as_path(path: AnyPath) -> Path:
    """`~` is the home folder, unless a file is really called that."""
    return Path(path if os.path.lexists(path) else os.path.expanduser(path))


def as_paths(paths: AnyPaths) -> list[Path]:
    return list(map(as_path, [paths] if isinstance(paths, str | os.PathLike) else paths))


def as_progress(progress: AnyProgress) -> Progress:
    return progress if isinstance(progress, Progress) else Collector(progress)
