"""What darktable needs installed."""

import re
from pathlib import Path

from upkin.core.atomic import write_atomically
from upkin.core.manifest import Manifest, load_manifest
from upkin.hosts.darktable import additions, cleanup, luarc, mailbox
from upkin.hosts.darktable.gallery import Darktable
from upkin.hosts.darktable.holdings import DarktableHoldings
from upkin.hosts.darktable.script import script_files
from upkin.hosts.installation import Edit, Installation
from upkin.hosts.setup import Finding, Setup


class DarktableSetup(Setup):
    application = Darktable.application
    events = frozenset({"post-import-image", "post-import-film"})
    upgrades_while_open = True  # which may be the only time that Upkin runs

    def files(self, installation: Installation, manifest: Manifest) -> dict[Path, bytes]:
        return script_files(installation.config, installation.command, manifest)

    def edits(self, installation: Installation) -> list[Edit]:
        return [Edit(installation.config / "luarc", "upkin/main", "loaded")]

    def read_setting(self, text: str, key: str) -> str | None:
        return "loaded" if luarc.loads(text, key) else None

    def write_setting(self, text: str, key: str, value: str | None) -> str:
        return luarc.with_module(text, key) if value else luarc.without_module(text, key)

    def install(self, installation: Installation, manifest: Manifest) -> list[str]:
        mailbox.create()
        cleanup.keep_tags(installation.config)
        database, root = Darktable(installation).database, manifest.tags.root
        if not additions.add(database, root):
            return []
        return [
            f"Added to {database.files[1]} the styles that turn, and a trigger for private tags"
        ]

    def uninstall(self, installation: Installation) -> list[str]:
        darktable = Darktable(installation)
        errands = DarktableHoldings(darktable).orders()
        lines = cleanup.leave_orders(darktable, errands, "catches up with the last tidy")
        if additions.remove(darktable.database):
            lines.append(f"Removed Upkin's styles and trigger from {darktable.database.files[1]}")
        ours = rb"(?m)^(lua|plugins/lighttable(/\d+)?)/%s[/_].*\n?" % load_manifest().id.encode()
        for settings in darktable.config.glob("darktablerc*"):
            rest, found = re.subn(ours, b"", settings.read_bytes())
            if found:
                write_atomically(settings, rest)
                lines.append(f"Removed Upkin's preferences from {settings}")
        return lines

    def diagnose(self, installation: Installation) -> list[Finding]:
        database = Darktable(installation).database
        if not database.path.exists():
            remedy = "Start darktable. If it has another library, install again with --library."
            return [Finding("note", f"{database.path} is not there yet", remedy)]
        findings = [Finding("ok", f"darktable's library is {database.path}")]
        if not additions.is_private(database, load_manifest().tags.root):
            text = "New tags of Upkin's are not yet kept out of exports"
            findings.append(Finding("note", text, "Start darktable, or install again."))
        if not mailbox.folder().is_dir():
            remedy = "Run `upkin install darktable` again."
            findings.append(Finding("fault", f"{mailbox.folder()} is missing", remedy))
        return findings
