"""What digiKam needs installed: menu entries, and a backup of its database."""

import contextlib
import os
import sys
from collections.abc import Iterable
from datetime import date
from pathlib import Path

from upkin.core.errors import UpkinError
from upkin.core.manifest import Manifest
from upkin.hosts.digikam import changes, kconfig, peer
from upkin.hosts.digikam.gallery import Digikam
from upkin.hosts.digikam.holdings import SET_ASIDE
from upkin.hosts.digikam.settings import READ_SIDECARS, RESCAN, WRITING_MODE, is_true
from upkin.hosts.digikam.tables import GIVEN, ROOTS, is_at, our_roots, select, spellings_of
from upkin.hosts.installation import Edit, Installation, own_folder
from upkin.hosts.menu import default_findings, menu_files, menu_findings
from upkin.hosts.places import data_beside, flatpak_of, read_settings
from upkin.hosts.setup import Finding, Setup, users_own
from upkin.library.journal import Turn

_HAS_MENU = sys.platform not in ("darwin", "win32")
_FORMATS = "jpeg png tiff webp heif heic avif jxl jp2 vnd.adobe.photoshop gif bmp x-dcraw"
_ENTRY_KEYS = {
    "MimeType": "".join(f"image/{name};" for name in _FORMATS.split()),
    "NoDisplay": "true",
}
_DATED = """
SELECT Images.id, albumRoot, relativePath, name, Images.modificationDate
FROM Images JOIN Albums ON Albums.id = album
"""


class DigikamSetup(Setup):
    application = Digikam.application

    def files(self, installation: Installation, manifest: Manifest) -> dict[Path, bytes]:
        if not _HAS_MENU:
            return {}
        folder = data_beside(installation.config) / "applications"
        return menu_files(folder, installation, manifest, _ENTRY_KEYS, among_programs=True)

    def read_setting(self, text: str, key: str) -> str | None:
        return kconfig.read(text, key)

    def write_setting(self, text: str, key: str, value: str | None) -> str:
        return kconfig.write(text, key, value)

    def lasting_edits(self, installation: Installation) -> list[Edit]:
        """Whoever has digiKam write to sidecars needs it to go on reading them."""
        text = read_settings(Digikam(installation).settings_file)
        if _users_own(installation, text, WRITING_MODE) in (None, "0"):
            return []
        if is_true(_users_own(installation, text, RESCAN)):
            return []  # the two together are what loses ratings
        return [edit for edit in installation.edits if edit.key == READ_SIDECARS]

    def before_editing(self, installation: Installation) -> list[str]:
        """Release 0.1 made digiKam reread sidecars, and those settings are about to go back."""
        _keep_first_backup()
        digikam = Digikam(installation)
        text = read_settings(digikam.settings_file)
        rescans, reads = (
            is_true(_users_own(installation, text, k)) for k in (RESCAN, READ_SIDECARS)
        )
        if digikam.database and digikam.settings.rereads and rescans and not reads:
            _forget_sidecar_times(digikam)
        return []

    def install(self, installation: Installation, manifest: Manifest) -> list[str]:
        _keep_first_backup()
        database = Digikam(installation).database
        if not database or peer.backups():
            return []
        return [f"Kept a copy of digiKam's database as {peer.back_up(database.path)}"]

    def uninstall(self, installation: Installation) -> list[str]:
        self.before_editing(installation)
        digikam = Digikam(installation)
        # The marks do no harm where the database is out of reach.
        with contextlib.suppress(UpkinError):
            if digikam.collections:
                with digikam.writing() as writer:
                    writer.run("DELETE FROM ImageProperties WHERE property = ?", (GIVEN,))
        return backup_notes()

    def diagnose(self, installation: Installation) -> list[Finding]:
        digikam = Digikam(installation)
        findings = menu_findings(installation) + default_findings() if _HAS_MENU else [_NO_MENU]
        if digikam.settings.mysql:
            findings += [_MYSQL] + [_SHORT_NAMES] * digikam.settings.short_names
            return findings + [_NO_FOLDER_NAMED] * (not digikam.folders)
        if not _HAS_MENU or flatpak_of(installation.config):
            findings.append(_ONLY_WHILE_CLOSED)
        if digikam.settings.rereads:
            findings.append(_REREADS)
        if not digikam.database:
            findings.append(_NOT_STARTED)
        elif not digikam.folders:
            findings.append(_NO_COLLECTION)
        return findings


def purge(digikam: Digikam, undone: Iterable[Turn]) -> None:
    """Take all our tags out of the database, and these turns where they still stand."""
    if not digikam.collections or not (digikam.installed or peer.backups()):
        return
    standing = [
        (digikam.address(str(turn.path.parent), turn.path.name), turn)
        for turn in undone
        for record in digikam.records(str(turn.path.parent), turn.path.name).values()
        if record.orientation == turn.after
    ]
    with digikam.writing() as writer:
        for root in our_roots(writer.connection):
            changes.delete_tags(writer, root)
        writer.run("DELETE FROM Settings WHERE instr(keyword, ?) = 1", (ROOTS,))
        for address, turn in standing:
            if address and (row := select(writer.connection, "Images.id", address).fetchone()):
                changes.set_orientation(writer, row[0], turn.before, turn.after)
        marked = "SELECT imageid FROM ImageProperties WHERE property = ?"
        in_the_trash = f"UPDATE Images SET status = 3 WHERE album IS NULL AND id IN ({marked})"
        writer.run(in_the_trash, (SET_ASIDE,))
        writer.run("DELETE FROM ImageProperties WHERE property LIKE 'upkin%'")


def backup_notes() -> list[str]:
    return [f"A copy of digiKam's database stays as {backup}" for backup in peer.backups()]


def _users_own(installation: Installation, text: str, key: str) -> str | None:
    return users_own(installation, key, kconfig.read(text, key))


def _keep_first_backup() -> None:
    """Release 0.1 kept its copy in the folder that uninstalling removes."""
    for earlier in own_folder("digikam").glob("*.db"):
        backup = peer.backup_for(date.fromtimestamp(earlier.stat().st_mtime))
        with contextlib.suppress(FileNotFoundError):
            os.replace(f"{earlier}-wal", f"{backup}-wal")
        earlier.replace(backup)


def _forget_sidecar_times(digikam: Digikam) -> None:
    """Or digiKam, once it ignores sidecars, would take each photo with one for changed."""
    assert digikam.database
    updates = []
    for image, root, album, name, written in (
        digikam.database.read(lambda db: db.execute(_DATED).fetchall()) or ()
    ):
        with contextlib.suppress(OSError, KeyError):
            photo = digikam.collections[root] / album.lstrip("/") / name
            sidecar = photo.with_suffix(".xmp") if digikam.settings.short_names else f"{photo}.xmp"
            times = (spellings_of(os.path.getmtime(file)) for file in (sidecar, photo))
            for seen, own in zip(*times, strict=True):
                if is_at(written, seen):
                    text = own.isoformat(timespec="milliseconds") + "Z" * written.endswith("Z")
                    updates.append((text, image))
    with digikam.writing() as writer:
        writer.connection.executemany(
            "UPDATE Images SET modificationDate = ? WHERE id = ?", updates
        )


_NO_MENU = Finding(
    "note",
    "On this system digiKam's Open With takes no entries from Upkin.",
    "Tags and turns show all the same; search and turn in `upkin review`.",
)
_ONLY_WHILE_CLOSED = Finding(
    "note",
    "Here digiKam cannot be told of changes, so tags and turns reach it while it is closed.",
)
_REREADS = Finding(
    "note",
    "You have set digiKam to reread changed sidecars. Upkin's do not make it do so, but another "
    "program's can cost a photo what only digiKam's database has.",
    'Have digiKam write all metadata to sidecars, or turn off "Rescan file when files are '
    'modified" under Settings, Configure digiKam, Metadata.',
)
_MYSQL = Finding(
    "note",
    "Upkin cannot read a MySQL database, so its tags and turns are in the sidecars only.",
    "To have tags show, let digiKam write all metadata to sidecars, and only then turn on "
    "reading sidecars, rescanning modified files and monitoring albums.",
)
_SHORT_NAMES = Finding(
    "fault",
    "digiKam looks for sidecars named IMG.xmp, and so misses those that Upkin creates.",
    'Turn off "Sidecar file names are compatible with commercial programs" under Settings, '
    "Configure digiKam, Metadata, Sidecars.",
)
_NOT_STARTED = Finding(
    "note",
    "digiKam has no database yet, or it cannot be reached.",
    "The watcher takes its collections up once it has.",
)
_NO_COLLECTION = Finding(
    "note",
    "digiKam has no collection that can be reached now.",
    "The watcher takes each one up as it appears.",
)
_NO_FOLDER_NAMED = Finding(
    "fault", "No folder is watched for digiKam.", "Run `upkin install digikam --folder FOLDER`."
)
