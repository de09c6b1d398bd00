"""What darktable needs installed, and where it keeps its library."""

import contextlib
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from upkin.core.atomic import write_atomically
from upkin.core.manifest import Manifest, load_manifest
from upkin.hosts import places
from upkin.hosts.darktable import luarc, mailbox, privacy
from upkin.hosts.darktable.catalogue import NAME, DarktableCatalogue
from upkin.hosts.darktable.databases import Databases
from upkin.hosts.host import Finding, Host
from upkin.hosts.installation import Edit, Installation

_MAIN = "upkin/main"


class Darktable(Host):
    name = NAME
    title = "darktable"
    events = frozenset({"post-import-image", "post-import-film"})

    def config_places(self) -> list[Path]:
        if sys.platform == "win32":
            return [places.windows_local() / NAME]
        return [places.xdg_config() / NAME, places.flatpak_config("org.darktable.Darktable") / NAME]

    def settings_file(self, config: Path) -> Path:
        return config / "darktablerc"

    def config_of_process(self, arguments: Sequence[str]) -> Path | None:
        named = [arguments[i + 1] for i, word in enumerate(arguments[:-1]) if word == "--configdir"]
        return Path(named[-1]) if named else None

    def files(self, installation: Installation, manifest: Manifest) -> dict[Path, bytes]:
        from upkin.hosts.darktable.script import script_files

        return script_files(installation.config, installation.command, manifest)

    def edits(self, installation: Installation, manifest: Manifest) -> list[Edit]:
        return [Edit(installation.config / "luarc", _MAIN, "loaded")]

    def read_setting(self, path: Path, text: str, key: str) -> str | None:
        return "loaded" if luarc.loads(text, key) else None

    def write_setting(self, path: Path, text: str, key: str, value: str | None) -> str:
        return luarc.with_module(text, key) if value else luarc.without_module(text, key)

    def install(self, installation: Installation, manifest: Manifest) -> list[str]:
        from upkin.hosts.darktable.farewell import spare_tags

        mailbox.create()
        spare_tags(installation.config)
        databases = self.databases(installation)
        if not privacy.make_private(databases, manifest.tags.root):
            return []
        return [f"Set {databases.data} to keep the tags under {manifest.tags.root} private"]

    def uninstall(self, installation: Installation) -> list[str]:
        databases, settings = self.databases(installation), self.settings_file(installation.config)
        lines = []
        if privacy.remove_triggers(databases):
            lines.append(f"Removed Upkin's trigger from {databases.data}")
        text = _contents(settings)
        ours = rb"(?m)^(lua|plugins/lighttable(/\d+)?)/%s[/_].*\n?" % load_manifest().id.encode()
        if (rest := re.sub(ours, b"", text)) != text:
            write_atomically(settings, rest)
            lines.append(f"Removed Upkin's preferences from {settings}")
        return lines

    def diagnose(self, installation: Installation) -> list[Finding]:
        databases = self.databases(installation)
        if not databases.library.exists():
            remedy = "Start darktable. If it has another library, install again with --library."
            return [Finding("note", f"{databases.library} is not there yet", remedy)]
        findings = [Finding("ok", f"darktable's library is {databases.library}")]
        if not privacy.is_private(databases, load_manifest().tags.root):
            text = "New tags of Upkin's are not yet kept out of exports"
            findings.append(Finding("note", text, "Start darktable, or install again."))
        if not mailbox.folder().is_dir():
            remedy = "Run `upkin install darktable` again."
            findings.append(Finding("fault", f"{mailbox.folder()} is missing", remedy))
        return findings

    def catalogue(self, installation: Installation | None) -> DarktableCatalogue | None:
        databases = self.databases(installation)
        if installation or databases.library.exists():
            return DarktableCatalogue(databases, installation)
        return None

    def databases(self, installation: Installation | None) -> Databases:
        config = installation.config if installation else self.find_config()
        named = re.findall(rb"(?m)^database=([^\r\n]+)", _contents(self.settings_file(config)))
        library = named[-1].decode(errors="surrogateescape") if named else "library.db"
        chosen = installation.library if installation else None
        return Databases(chosen or config / library, config / "data.db")


def _contents(path: Path) -> bytes:
    with contextlib.suppress(FileNotFoundError, NotADirectoryError):
        return path.read_bytes()
    return b""
