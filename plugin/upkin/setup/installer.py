"""Making a host's files and settings what its adapter declares, and taking that back."""

import contextlib
import logging
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from upkin.core.atomic import write_atomically
from upkin.core.errors import UpkinError
from upkin.core.manifest import Manifest, load_manifest
from upkin.hosts.darktable.setup import DarktableSetup
from upkin.hosts.desktop.explorer import Explorer
from upkin.hosts.desktop.launcher import LAUNCHER
from upkin.hosts.desktop.linux import Dolphin, GThumb, Nautilus, Thunar
from upkin.hosts.digikam.setup import DigikamSetup
from upkin.hosts.geeqie.setup import GeeqieSetup
from upkin.hosts.installation import (
    VERSION,
    Installation,
    load_installation,
    outdated_installations,
    own_command,
    own_folder,
    record_file,
)
from upkin.hosts.places import flatpak_of
from upkin.hosts.setup import Setup
from upkin.photos.paths import canonical
from upkin.setup import edits

log = logging.getLogger(__name__)

_FAILED_UPGRADES: list[Installation] = []
"""A watcher does not try these at every tick."""
SETUPS: tuple[Setup, ...] = (
    *(DarktableSetup(), DigikamSetup(), GeeqieSetup()),
    *(Nautilus(), Dolphin(), Thunar(), GThumb(), Explorer(), LAUNCHER),
)


def setup_named(name: str) -> Setup:
    for host in SETUPS:
        if host.name == name.lower():
            return host
    names = ", ".join(host.name for host in SETUPS)
    raise UpkinError(f"There is no host called {name!r}. Choose one of {names}.")


def install(
    host: Setup,
    manifest: Manifest,
    *,
    config: Path | None = None,
    folders: Sequence[Path] = (),
    library: Path | None = None,
) -> list[str]:
    """Returns a line for each change. What is not named stays as an earlier install had it."""
    if unknown := set(manifest.hooks.get(host.name, ())) - host.events:
        raise UpkinError(
            f"manifest.json asks {host.title} for the hook {min(unknown)}, which it does not have. "
            f"Choose from {', '.join(sorted(host.events))}."
        )
    if strays := [folder for folder in folders if not folder.is_dir()]:
        raise UpkinError(f"{strays[0]} is not a folder. Create it, or name another with --folder.")
    earlier = load_installation(host.name)
    config = (config or (earlier.config if earlier else host.application.find_config())).absolute()
    lines = []
    if earlier and earlier.config != config:
        host.application.require_closed(config)
        lines += uninstall(host)
        earlier = Installation(host.name, config, earlier.folders)
    earlier = earlier or Installation(host.name, config)
    folders = folders or earlier.folders or host.default_folders()
    wanted = replace(
        earlier,
        folders=tuple(dict.fromkeys(map(canonical, folders))),
        command=own_command(from_flatpak=bool(flatpak_of(config))),
        library=library.absolute() if library else earlier.library,
    )
    return lines + _bring_about(host, wanted, manifest)


def upgrade() -> None:
    """Make again what an earlier release installed. One whose gallery is open may have to wait."""
    for installation in outdated_installations():
        if installation in _FAILED_UPGRADES:
            continue
        try:
            host = setup_named(installation.host)
            if host.upgrades_while_open or not host.application.running(installation.config):
                for line in install(host, load_manifest()):
                    log.info("%s", line)
        except (UpkinError, OSError) as error:
            _FAILED_UPGRADES.append(installation)
            log.warning("Cannot renew the installation in %s. %s", installation.host, error)


def uninstall(host: Setup) -> list[str]:
    """Returns a line for each change: none if Upkin was not installed into this host."""
    if not (installation := load_installation(host.name)):
        return []
    host.application.require_closed(installation.config)
    lines = host.uninstall(installation)
    lines += edits.take_all_back(host, installation) + _remove(installation.files)
    for folder in sorted(installation.created, reverse=True):
        with contextlib.suppress(OSError):
            folder.rmdir()
    shutil.rmtree(own_folder(host.name), ignore_errors=True)
    record_file(host.name).unlink()
    with contextlib.suppress(OSError):
        record_file(host.name).parent.rmdir()
    return lines


def outdated_files(files: dict[Path, bytes]) -> list[Path]:
    return [path for path, data in files.items() if not path.is_file() or path.read_bytes() != data]


def _bring_about(host: Setup, installation: Installation, manifest: Manifest) -> list[str]:
    """The files and edits that `installation` lists are still those of the earlier install."""
    files = host.files(installation, manifest)
    wanted = host.edits(installation)
    values = {(edit.path, edit.key, edit.value) for edit in wanted}
    standing = edits.in_force(host, installation.edits)
    kept = [edit for edit in standing if (edit.path, edit.key, edit.value) in values]
    lines = []
    if kept != standing or edits.unmet(host, wanted):
        host.application.require_closed(installation.config)
        lines += host.before_editing(installation)
    if wanted:
        lines += edits.take_back(host, [edit for edit in standing if edit not in kept])
    else:
        lines += edits.take_all_back(host, installation)
    lines += _remove(path for path in installation.files if path not in files)

    fresh = edits.unmet(host, wanted)
    places = [edit.path for edit in fresh] + [path.parent for path in files]
    created = {part for path in places for part in (path, *path.parents) if not part.exists()}
    installation = replace(
        installation,
        files=tuple(files),
        edits=(*kept, *fresh),
        created=tuple(sorted({*installation.created, *created})),
    )
    # Recorded first, so that uninstalling also clears an install that was cut short.
    installation.save()
    for path in outdated_files(files):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, files[path])
        lines.append(f"Wrote {path}")
    lines += edits.apply(host, fresh, installation) + host.install(installation, manifest)
    replace(installation, version=VERSION).save()
    return lines


def _remove(paths: Iterable[Path]) -> list[str]:
    present = [path for path in paths if path.exists()]
    for path in present:
        path.unlink()
    return [f"Removed {path}" for path in present]
