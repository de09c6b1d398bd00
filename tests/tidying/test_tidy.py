"""Which spares move, where to, and that undoing gives the tree back."""

import os

import pytest
from PIL import Image

from tests.album import foreign_sidecar, jpeg
from tests.systems import legal, needs_symlinks, windows_lacks
from upkin import Progress
from upkin.core import moving
from upkin.photos.inventory import Inventory


def rewrite_unnoticed(path, data):
    """As a failing disk does: size and time stay."""
    status = path.stat()
    path.write_bytes(data[: status.st_size].ljust(status.st_size, b"\0"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def before_the_move(monkeypatch, action):
    """After both files have been read again, and the journal has been written."""
    monkeypatch.setattr("upkin.hosts.galleries.Galleries.leaving", lambda *_: action())


def test_a_spare_is_renamed_under_its_old_relative_path(shelf):
    inode, size = shelf.spare.stat().st_ino, shelf.spare.stat().st_size
    done = shelf.tidy()
    assert [spare[:2] + spare[3:5] for spare in done.spares] == [
        (str(shelf.spare), str(shelf.keeper), str(shelf.aside), size)
    ]
    assert (shelf.spare.exists(), shelf.aside.stat().st_ino) == (False, inode)
    assert shelf.library.aside() == (1, size)
    assert shelf.library.groups() == []
    assert shelf.library.count_groups("copy") == 0
    assert [record.path for record in shelf.library.scan(shelf.folder)] == [str(shelf.keeper)]
    assert [(run.command, run.count) for run in shelf.library.history()] == [("tidy", 1)]


def test_undoing_gives_back_the_tree_and_the_group(shelf):
    shelf.copy(shelf.keeper, "Backup/deep/er/b.jpg")
    shelf.scan(xmp=True)
    before, groups = shelf.tree(), [group[:6] for group in shelf.library.groups()]
    done = shelf.tidy()
    assert len(done.moved) == 2
    assert shelf.album.sidecars() == [
        ".upkin-aside/Backup/a.jpg.xmp",
        ".upkin-aside/Backup/deep/er/b.jpg.xmp",
    ]
    assert [record.error for record in shelf.library.undo_run(done.run)] == [None, None]
    assert shelf.tree() == before
    assert [group[:6] for group in shelf.library.groups()] == groups
    assert shelf.library.aside() == (0, 0)


def test_a_plan_changes_nothing_and_is_what_then_happens(shelf):
    before = shelf.tree()
    plan = shelf.tidy(dry_run=True)
    assert (shelf.tree(), plan.run, shelf.library.history()) == (before, None, [])
    shelf.copy(shelf.keeper, "Backup/later.jpg")
    shelf.scan()
    assert shelf.library.carry_out(plan).spares == plan.spares
    assert (shelf.folder / "Backup/later.jpg").exists()


def test_a_plan_is_not_carried_out_once_the_user_has_chosen_another_keeper(shelf):
    plan = shelf.tidy(dry_run=True)
    shelf.library.keep(shelf.spare)
    assert shelf.library.carry_out(plan).moved == []
    assert shelf.spare.exists() and shelf.keeper.exists()


def test_only_spares_move(shelf):
    Image.open(shelf.keeper).transpose(Image.FLIP_LEFT_RIGHT).save(shelf.folder / "mirror.jpg")
    shelf.album.add("other.jpg", 2)
    assert [spare.path for spare in shelf.tidy().spares] == [str(shelf.spare)]


def test_only_spares_under_the_given_paths_move(shelf):
    inside = shelf.copy(shelf.keeper, "Photos/a (1).jpg")
    shelf.copy(shelf.keeper, "Photos 2/a (2).jpg")
    (spare,) = shelf.tidy("Photos").spares
    assert (spare.path, spare.moved_to) == (
        str(inside),
        str(shelf.folder / "Photos/.upkin-aside/a (1).jpg"),
    )


def test_a_keeper_elsewhere_costs_no_file(shelf):
    assert "neither in these paths nor in --keep" in shelf.why("Backup")


def test_a_keeper_may_be_in_a_keep_folder(shelf):
    assert len(shelf.tidy("Backup", keep=shelf.folder / "Photos").moved) == 1


def test_nothing_in_a_keep_folder_moves(shelf, caplog):
    assert shelf.tidy(keep=shelf.folder / "Backup").spares == []
    assert f"Left as the keeper of a copy in --keep: {shelf.keeper}." in caplog.text
    assert shelf.tidy("Backup", keep=shelf.folder).spares == []


def test_identical_limits_it_to_equal_bytes(shelf):
    resaved = shelf.album.add("Backup/resaved.jpg", 1, quality=60)
    assert [spare.path for spare in shelf.tidy(identical=True).spares] == [str(shelf.spare)]
    assert [spare.path for spare in shelf.tidy().moved] == [str(resaved)]


@pytest.mark.parametrize("which", ["spare", "keeper"])
@pytest.mark.parametrize("identical", [True, False])
def test_both_files_are_read_again(shelf, which, identical):
    if not identical:
        shelf.spare.write_bytes(jpeg(1, quality=60))
    shelf.scan()
    path = getattr(shelf, which)
    rewrite_unnoticed(path, path.read_bytes()[:-900])
    (spare,) = shelf.library.tidy(shelf.folder).spares
    assert (spare.moved_to, spare.failed) == (None, True)
    assert spare.reason.startswith({"spare": "it has changed", "keeper": "its keeper has"}[which])
    assert shelf.library.aside().files == 0


def test_a_keeper_that_is_not_whole_keeps_its_spare(shelf, monkeypatch):
    shelf.spare.write_bytes(jpeg(1, quality=60))
    shelf.scan()
    monkeypatch.setattr("upkin.photos.inventory.take_inventory", lambda _: Inventory(damage="torn"))
    (spare,) = shelf.library.tidy(shelf.folder).spares
    assert (spare.reason, spare.moved_to) == ("its keeper is damaged: torn", None)


@pytest.mark.parametrize("change", ["keeper gone", "spare replaced", "sidecar written"])
def test_a_change_at_the_last_moment_stops_the_move(shelf, monkeypatch, change):
    actions = {
        "keeper gone": shelf.keeper.unlink,
        "spare replaced": lambda: shelf.spare.write_bytes(jpeg(2)),
        "sidecar written": lambda: shelf.album.sidecar("Backup/a.jpg").write_text(
            foreign_sidecar()
        ),
    }
    before_the_move(monkeypatch, actions[change])
    assert shelf.tidy().moved == []
    assert shelf.spare.exists()
    assert not (shelf.folder / ".upkin-aside").exists()
    assert shelf.library.history() == []


@needs_symlinks
def test_a_keeper_that_has_become_a_link_to_the_spare_keeps_it(shelf):
    os.utime(shelf.spare, ns=(0, shelf.keeper.stat().st_mtime_ns))
    plan = shelf.tidy(dry_run=True)
    shelf.keeper.unlink()
    shelf.keeper.symlink_to(shelf.spare)
    assert shelf.library.carry_out(plan).moved == []


@needs_symlinks
def test_a_spare_that_a_link_points_to_stays(shelf):
    (shelf.folder / "favourite.jpg").symlink_to(shelf.spare)
    assert shelf.why() == "a link elsewhere points to it"


@pytest.mark.parametrize(
    "name", ["a.CR2", "a.MOV", "a.AAE", "a.jpg.pp3", "a_01.jpg.xmp", "a.jpg.json", "a.wav"]
)
def test_a_spare_with_a_companion_stays(shelf, name):
    shelf.scan()
    (shelf.spare.parent / name).write_bytes(b"something")
    (spare,) = shelf.library.set_aside(shelf.spare).stayed
    assert name in spare.reason
    assert shelf.tidy().moved == []


def test_sidecars_go_along_unless_another_photo_shares_them(shelf):
    shared = shelf.copy(shelf.keeper, "Backup/b.jpg")
    shelf.album.add("Backup/b.jpeg", 2)
    for name in "Photos/a.xmp", "Backup/a.jpg.xmp", "Backup/a.xmp", "Backup/b.xmp":
        (shelf.folder / name).write_text(foreign_sidecar())
    assert {spare.path for spare in shelf.tidy().moved} == {str(shelf.spare), str(shared)}
    assert shelf.album.sidecars() == [
        ".upkin-aside/Backup/a.jpg.xmp",
        ".upkin-aside/Backup/a.xmp",
        "Backup/b.xmp",
        "Photos/a.xmp",
    ]


def test_a_turn_that_only_the_spare_has_is_not_lost(shelf):
    shelf.scan()
    shelf.album.sidecar("Backup/a.jpg").write_text(foreign_sidecar(6))
    assert "turn the keeper first" in shelf.why()


def test_a_name_that_was_set_aside_before_is_not_overwritten(shelf):
    shelf.tidy()
    first = shelf.aside.read_bytes()
    shelf.album.add("Photos/b.jpg", 2)
    shelf.album.add("Backup/a.jpg", 2)
    (spare,) = shelf.library.tidy(shelf.folder).moved
    assert (spare.moved_to, shelf.aside.read_bytes()) == (
        str(shelf.aside.with_stem("a (2)")),
        first,
    )


@pytest.mark.parametrize("one_step", [True, False], ids=["local", "share"])
@pytest.mark.parametrize("ending", ["", ".xmp"])
def test_a_name_taken_meanwhile_is_not_overwritten(shelf, monkeypatch, ending, one_step):
    def take():
        shelf.aside.parent.mkdir(parents=True)
        shelf.aside.with_name(f"a.jpg{ending}").write_bytes(b"precious")

    if not one_step:
        monkeypatch.setattr(moving, "_exclusive_rename", lambda: None)
    shelf.album.sidecar("Backup/a.jpg").write_text(foreign_sidecar())
    before = shelf.tree()
    before_the_move(monkeypatch, take)
    (spare,) = shelf.tidy().spares
    assert spare.failed
    new = {name: data for name, data in shelf.tree().items() if before.get(name) != data}
    assert new == {f".upkin-aside/Backup/a.jpg{ending}": b"precious"}
    assert before.keys() <= shelf.tree().keys()


def test_undo_does_not_overwrite_either_and_finishes_later(shelf):
    done = shelf.tidy()
    newcomer = shelf.album.add("Backup/a.jpg", 2).read_bytes()
    (record,) = shelf.library.undo_run(done.run)
    assert "another file is now called" in record.error
    assert shelf.spare.read_bytes() == newcomer
    shelf.spare.rename(shelf.spare.with_stem("b"))
    assert shelf.library.undo_run(done.run)[0].error is None
    assert shelf.spare.read_bytes() == shelf.keeper.read_bytes()


def test_undo_brings_back_a_folder_that_was_deleted_when_empty(shelf):
    done = shelf.tidy()
    shelf.spare.parent.rmdir()
    shelf.library.undo_run(done.run)
    assert shelf.spare.exists()


def test_undo_finds_the_files_in_a_library_that_has_been_renamed(shelf):
    done = shelf.tidy()
    renamed = shelf.folder.rename(shelf.folder.with_name("renamed"))
    shelf.library.scan(renamed)
    assert shelf.library.undo_run(done.run)[0].error is None
    assert (renamed / "Backup/a.jpg").exists()


@windows_lacks("folder that is read-only by its mode")
def test_a_spare_in_a_read_only_folder_stays(shelf):
    shelf.spare.parent.chmod(0o555)
    assert shelf.why() == "its folder is read-only"


@needs_symlinks
def test_the_aside_folder_is_private_and_never_a_link(shelf, tmp_path):
    (link := shelf.folder / ".upkin-aside").symlink_to(tmp_path)
    assert "through a link" in shelf.library.tidy(shelf.folder).spares[0].reason
    link.unlink()
    shelf.tidy()
    assert link.stat().st_mode & 0o077 == 0


def test_a_file_that_was_set_aside_is_never_a_keeper(shelf):
    shelf.tidy()
    shelf.library.scan(shelf.aside.parent)
    assert shelf.library.tidy([shelf.folder, shelf.aside.parent]).moved == []
    assert shelf.library.set_aside(shelf.keeper).moved == []


def test_named_spares_are_set_aside_wherever_their_keeper_is(shelf):
    other = shelf.copy(shelf.keeper, "Backup/b.jpg")
    shelf.scan()
    done = shelf.library.set_aside([shelf.spare, shelf.keeper])
    assert [spare.path for spare in done.spares] == [str(shelf.spare)]
    (group,) = shelf.library.groups()
    assert (group.paths, group.spare_bytes) == (
        [str(shelf.keeper), str(other)],
        other.stat().st_size,
    )


def test_stopping_half_way_leaves_a_run_that_can_be_undone(shelf):
    class Stopping(Progress):
        def advance(self, steps=1):
            raise KeyboardInterrupt

    shelf.copy(shelf.keeper, "Backup/b.jpg")
    shelf.scan()
    before = shelf.tree()
    with pytest.raises(KeyboardInterrupt):
        shelf.library.set_aside(shelf.folder, progress=Stopping())
    assert shelf.library.aside().files == 1
    shelf.library.undo_run()
    assert shelf.tree() == before


def test_odd_names_go_and_come_back(shelf):
    for name in map(legal, ("-é 图 $(x)\n.jpg", b"\xff.jpg")):
        shelf.copy(shelf.keeper, f"Backup/{name}")
    shelf.scan(xmp=True)
    before = shelf.tree()
    assert len(shelf.tidy().moved) == 3
    shelf.library.undo_run()
    assert shelf.tree() == before
