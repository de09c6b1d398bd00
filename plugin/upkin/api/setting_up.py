"""Putting Upkin into galleries and the background, checking that, and removing it again."""

from __future__ import annotations

from typing import TYPE_CHECKING

from upkin import review, setup
from upkin.api.base import (
    AnyPath,
    AnyPaths,
    AnyProgress,
    Base,
    as_path,
    as_paths,
    as_progress,
    operation,
)

if TYPE_CHECKING:
    from upkin.hosts.setup import Finding
    from upkin.setup.purge import PurgePlan


class SettingUp(Base):
    """A method that changes something returns a line for each change."""

    @operation
    def find_hosts(self) -> dict[str, str]:
        """The galleries and file managers that this computer has: their titles, by name."""
        return setup.commands.find_hosts()

    @operation
    def install(
        self,
        host: str,
        *,
        folders: AnyPaths = (),
        config_dir: AnyPath | None = None,
        library: AnyPath | None = None,
    ) -> list[str]:
        """Put Upkin into a gallery, which must be closed, or a file manager."""
        return setup.commands.install(
            host,
            self.settings(),
            folders=as_paths(folders),
            config=as_path(config_dir) if config_dir else None,
            library=as_path(library) if library else None,
        )

    @operation
    def uninstall(self, host: str) -> list[str]:
        """Take Upkin out of a gallery and restore its settings. Tags and turns stay."""
        return setup.commands.uninstall(host)

    @operation
    def doctor(self) -> list[Finding]:
        """Check the settings, the model, the index, the service and each gallery."""
        return setup.doctor.all_findings()

    @operation
    def install_service(self, folders: AnyPaths = (), *, xmp: bool = False) -> list[str]:
        """Add folders to the watched ones, and run the watcher in the background from now on."""
        return setup.commands.start_watching(as_paths(folders), self.settings(), xmp=xmp)

    @operation
    def remove_service(self) -> list[str]:
        return setup.service.control.remove_service()

    @operation
    def service_status(self) -> list[Finding]:
        return setup.service.control.service_findings()

    @operation
    def plan_purge(self) -> PurgePlan:
        """What is worth knowing before `purge`."""
        return setup.purge.plan()

    @operation
    def purge(self, *, keep_turns: bool, force: bool = False, progress: AnyProgress = None) -> bool:
        """Remove all that Upkin ever wrote. False if some is left, and the journal with it."""
        review.address.remove_review_files()
        return setup.purge.purge(as_progress(progress), keep_turns=keep_turns, force=force)
