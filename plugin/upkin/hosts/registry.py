"""The hosts that Upkin knows."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from upkin.core.errors import UpkinError
from upkin.core.manifest import load_manifest
from upkin.hosts.darktable.adapter import Darktable
from upkin.hosts.digikam.adapter import Digikam
from upkin.hosts.geeqie.adapter import Geeqie
from upkin.hosts.host import Host
from upkin.hosts.installation import Installation, load_installation
from upkin.hosts.records import Catalogue

HOSTS: tuple[Host, ...] = (Darktable(), Digikam(), Geeqie())
"""Where two have the same photo, the earlier one wins."""


def host_named(name: str) -> Host:
    for host in HOSTS:
        if host.name == name.lower():
            return host
    names = ", ".join(host.name for host in HOSTS)
    raise UpkinError(f"There is no host called {name!r}. Choose one of {names}.")


def installed() -> list[tuple[Host, Installation]]:
    return [(host, found) for host in HOSTS if (found := load_installation(host.name))]


def catalogues() -> list[Catalogue]:
    """A view of each host that is set up, or that has a database at its usual place."""
    return [found for host in HOSTS if (found := host.catalogue(load_installation(host.name)))]


def watched() -> list[tuple[Host, Installation]]:
    """The installed hosts that have no import hook of their own, and so need our watcher."""
    hooks = load_manifest().hooks
    return [(host, found) for host, found in installed() if "watch" in hooks.get(host.name, ())]


def watched_folders() -> list[Path]:
    return sorted({folder for host, found in watched() for folder in host.folders(found)})


@contextmanager
def changing_sidecar(photo: Path) -> Iterator[None]:
    """Surrounds each write or removal of a sidecar. See `Host.changing_sidecar`."""
    with ExitStack() as stack:
        for host in HOSTS:
            stack.enter_context(host.changing_sidecar(photo))
        yield


def catch_up() -> None:
    for host in HOSTS:
        host.catch_up()
