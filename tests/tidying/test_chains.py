"""Tidies that build on each other, undone in any order."""

from itertools import pairwise, permutations

import pytest

from tests.album import FOREIGN

KEYWORD = FOREIGN.replace(
    "{}/>",
    ' xmlns:dc="http://purl.org/dc/elements/1.1/">'
    "<dc:subject><rdf:Bag><rdf:li>Grandma</rdf:li></rdf:Bag></dc:subject></rdf:Description>",
)


def pass_on(shelf, *names):
    """Each file is set aside in turn, with the next as its keeper. Returns the runs."""
    paths = [shelf.folder / name / "a.jpg" for name in names]
    runs = []
    for spare, keeper in pairwise(paths):
        shelf.library.keep(keeper)
        runs.append(shelf.library.set_aside(spare).run)
        assert "Grandma" in shelf.album.text(f"{keeper.parent.name}/a.jpg")
    return runs


@pytest.fixture
def before(shelf):
    for name in ("Mail", "Phone"):
        shelf.copy(shelf.keeper, f"{name}/a.jpg")
    shelf.album.sidecar("Backup/a.jpg").write_text(KEYWORD)
    shelf.scan()
    return shelf.tree()


@pytest.mark.parametrize("order", list(permutations(range(3))), ids=str)
def test_what_was_handed_down_a_chain_comes_off_in_any_order(shelf, before, order):
    runs = pass_on(shelf, "Backup", "Mail", "Phone", "Photos")
    for number in order:
        assert not any(r.error or r.skipped for r in shelf.library.undo_run(runs[number]))
    assert shelf.tree() == before
    assert not any(run.left for run in shelf.library.history() if run.run in runs)


def test_a_keyword_stays_in_sight_if_its_first_holder_has_left_again(shelf, before):
    first, second = pass_on(shelf, "Backup", "Mail", "Photos")
    shelf.library.undo_run(first)
    assert shelf.library.set_aside(shelf.spare).moved
    shelf.library.undo_run(second)
    assert "Grandma" in shelf.album.text("Mail/a.jpg")


@pytest.mark.parametrize("order", [(0, 1), (1, 0)], ids=str)
def test_what_two_spares_gave_one_keeper_comes_off_in_any_order(shelf, before, order):
    shelf.album.sidecar("Mail/a.jpg").write_text(KEYWORD.replace("Grandma", "Harbour"))
    shelf.scan()
    before = shelf.tree()
    runs = [shelf.library.set_aside(shelf.folder / name).run for name in ("Backup", "Mail")]
    assert "Harbour" in shelf.album.text("Photos/a.jpg")
    for number in order:
        shelf.library.undo_run(runs[number])
    assert shelf.tree() == before
