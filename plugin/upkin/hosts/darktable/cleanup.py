"""Taking Upkin's tags and turns out of darktable after Upkin itself has gone.

Only darktable may rewrite its sidecars, and a darktable that we started could be another version,
which would migrate the user's library unasked. So a small script stays until darktable's next
start, does the work without Python, and removes itself.
"""

from collections.abc import Mapping
from pathlib import Path

from upkin.core.atomic import write_atomically
from upkin.hosts.darktable import luarc
from upkin.hosts.darktable.gallery import Darktable, orders_for
from upkin.hosts.darktable.mailbox import join_line
from upkin.hosts.darktable.script import SOURCES
from upkin.hosts.installation import Installation
from upkin.library.photo import Change

_FOLDER = "upkin_cleanup"
_MODULES = ("cleanup.lua", "changes.lua", "lines.lua", "window.lua")


def leave_cleanup_script(
    installation: Installation | None, pending: Mapping[Path, Change]
) -> list[str]:
    """Have darktable delete all our tags, and carry out the turns among `pending`.

    Call it after uninstalling, with the installation as it was. Returns lines for the user.
    """
    darktable = Darktable(installation)
    orders = b"".join(
        orders_for(versions, Change(turns=True, orientation=change.orientation))
        for path, change in pending.items()
        if change.turns and (versions := darktable.versions(path))
    )
    orders += b"".join(join_line("delete", tag) for tag in darktable.tags())
    return leave_orders(darktable, orders, "takes Upkin's tags out of its library and sidecars")


def leave_orders(darktable: Darktable, orders: bytes, task: str) -> list[str]:
    if not orders:
        return []
    file = darktable.config / "lua" / _FOLDER / "orders.txt"
    file.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(file, _turns_in(file) + orders, mode=0o600)
    for name in _MODULES:
        write_atomically(file.with_name(name), (SOURCES / name).read_bytes())
    loader = darktable.config / "luarc"
    text = loader.read_bytes().decode("latin-1") if loader.exists() else ""
    write_atomically(loader, luarc.with_module(text, f"{_FOLDER}/cleanup").encode("latin-1"))
    return [f"Start darktable once more: it then {task}, and deletes {file.parent}."]


def keep_tags(config: Path) -> None:
    """Upkin is back before the script has run, and would take the loss of its tags for a no."""
    for file in config.glob("lua/upkin_*/orders.txt"):
        write_atomically(file, _turns_in(file))


def _turns_in(file: Path) -> bytes:
    lines = file.read_bytes().splitlines(keepends=True) if file.exists() else []
    return b"".join(line for line in lines if line.startswith(b"change\t"))
