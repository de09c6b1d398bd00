from pathlib import Path

import pytest

from upkin.photos.walk import Excludes, outermost, walk


@pytest.mark.parametrize(
    ("glob", "hidden"),
    [
        ("*.GIF", {"a/b.gif"}),
        ("exports", {"a/Exports/c.jpg", "Exports/d.jpg"}),
        ("Exports/", {"a/Exports/c.jpg", "Exports/d.jpg"}),
        ("a/Exports", {"a/Exports/c.jpg"}),
        ("**/Exports/**", {"a/Exports/c.jpg", "Exports/d.jpg"}),
        ("{root}/Exports", {"Exports/d.jpg"}),
    ],
)
def test_globs_hide_the_same_from_a_walk_and_from_events(tmp_path, glob, hidden):
    names = {"a/b.gif", "a/Exports/c.jpg", "Exports/d.jpg", "e.JPeG"}
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    excludes = Excludes([glob.format(root=tmp_path)])
    found = {
        Path(listing.folder, n) for listing in walk(tmp_path, excludes) for n in listing.photos
    }
    assert found == {tmp_path / name for name in names - hidden}
    assert {name for name in names if excludes.hide(tmp_path, tmp_path / name)} == hidden


def test_outermost_drops_repeats_and_nested_paths():
    paths = map(Path, ["/a/b", "/ab", "/a", "/ab"])
    assert outermost(paths) == [Path("/ab"), Path("/a")]
