"""A turn is called the same by every command."""

import upkin
from upkin.cli.output import describe


def test_orient_and_scan_agree_on_a_turn_that_upkin_made(album):
    photo, library = album.add("a.jpg", 1, 90), upkin.Library()
    library.apply(photo)
    assert library.orient(photo)[0].decided == library.scan(photo)[0].decided == "applied"


def test_a_photo_turned_on_import_is_not_called_upright(album):
    (record,) = upkin.Library(auto_turn=True).scan(album.add("a.jpg", 1, 90))
    assert describe(record).split()[0] == "turned"
