"""The hosts that Upkin knows."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from upkin.errors import UpkinError
from upkin.hosts.host import Host
from upkin.hosts.installation import Installation, load_installation
from upkin.hosts.records import Catalogue
from upkin.manifest import load_manifest

HOSTS: tuple[Host, ...] = ()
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


def watched_folders() -> list[Path]:
    """The folders of the hosts that have no import hook of their own."""
    hooks = load_manifest().hooks
    watching = [found for host, found in installed() if "watch" in hooks.get(host.name, ())]
    return sorted({folder for installation in watching for folder in installation.folders})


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
