"""What the file managers' adapters share. They show no tags, so they are only ever set up."""

import shlex
import sys
from abc import abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar
from xml.etree import ElementTree

from upkin.core.errors import UpkinError
from upkin.core.manifest import Action, Manifest, load_manifest
from upkin.hosts.application import Application
from upkin.hosts.installation import Edit, Installation, own_folder
from upkin.hosts.menu import action_script, menu_findings
from upkin.hosts.setup import Finding, Setup


@dataclass(frozen=True)
class DesktopProgram(Application):
    """One that never has to be closed: it writes its menus only when the user edits them."""

    platforms: tuple[str, ...] = ("linux",)

    def running(self, config: Path) -> None:
        return None

    def is_present(self) -> bool:
        return sys.platform in self.platforms and super().is_present()


class FileManager(Setup):
    """Its entries run a shell script of ours with the action's id and the selected files."""

    restart: ClassVar[str] = ""
    """What the user must do for the entries to show."""

    def files(self, installation: Installation, manifest: Manifest) -> dict[Path, bytes]:
        if sys.platform == "win32":
            raise UpkinError(f"{self.title} does not run on Windows. Try `upkin install explorer`.")
        script = {self._script: action_script(installation, manifest)}
        return script | self.entries(installation, manifest)

    def entries(self, installation: Installation, manifest: Manifest) -> dict[Path, bytes]:
        """The files that it reads its menu from. It wants them executable."""
        return {}

    def command(self, action: Action) -> list[str]:
        return ["/bin/sh", str(self._script), action.id]

    def install(self, installation: Installation, manifest: Manifest) -> list[str]:
        for path in self.entries(installation, manifest):
            path.chmod(0o755)
        return [self.restart] if self.restart else []

    def diagnose(self, installation: Installation) -> list[Finding]:
        again = f"Run `upkin install {self.name}` again."
        return menu_findings(installation) + [
            Finding("fault", f"{path} is not executable.", again)
            for path in self.entries(installation, load_manifest())
            if path.exists() and not path.stat().st_mode & 0o100
        ]

    @property
    def _script(self) -> Path:
        return own_folder(self.name) / "action.sh"


class SharedList(FileManager):
    """A file manager that keeps our entries among the user's own, in one XML file.

    An entry is edited as a setting: its key is its id, and its value its label and its command.
    """

    @abstractmethod
    def empty_list(self) -> str:
        """What a user has who has no such file."""

    @abstractmethod
    def element(self, key: str, label: str, command: str) -> ElementTree.Element: ...

    @abstractmethod
    def fields(self, element: ElementTree.Element) -> tuple[str | None, str | None, str | None]:
        """The key, the label and the command."""

    def edits(self, installation: Installation) -> list[Edit]:
        manifest, path = load_manifest(), installation.config / self.application.settings_name
        return [
            Edit(
                path,
                f"{manifest.id}-{action.id}",
                f"{action.label} ({manifest.name}): {self._command_line(action)} %F",
            )
            for action in manifest.actions_in(self.name)
        ]

    def read_setting(self, text: str, key: str) -> str | None:
        entries = map(self.fields, self._parse(text))
        return next((f"{label}: {run}" for found, label, run in entries if found == key), None)

    def write_setting(self, text: str, key: str, value: str | None) -> str:
        root = self._parse(text)
        root[:] = [element for element in root if self.fields(element)[0] != key]
        if value:
            label, _, command = value.partition("): ")
            root.append(self.element(key, f"{label})", command))
        ElementTree.indent(root)
        return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'

    def _command_line(self, action: Action) -> str:
        # Both expand % even inside quotes, and only one of them has an escape for it.
        return shlex.join(self.command(action)).replace("%", "'\"$(printf '\\045')\"'")

    def _parse(self, text: str) -> ElementTree.Element:
        parser = ElementTree.XMLParser(target=ElementTree.TreeBuilder(insert_comments=True))
        try:
            return ElementTree.fromstring(text or self.empty_list(), parser)
        except (ElementTree.ParseError, UnicodeError) as error:
            raise UpkinError(
                f"{self.title}'s {self.application.settings_name} is not valid XML ({error}), and "
                "has been left as it is."
            ) from error
