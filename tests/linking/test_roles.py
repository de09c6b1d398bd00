"""Laws of the choice of keeper, and the work that a gallery knows of."""

import shutil
from pathlib import Path
from types import SimpleNamespace

from hypothesis import example, given
from hypothesis import strategies as st

from tests.album import picture
from tests.hosts.darktable.stand_in import StandIn
from tests.linking.linked import Linked
from upkin.linking.roles import Circumstances, File, advantage, copy_seats
from upkin.similarity.link import COPY, Link
from upkin.similarity.link import Difference as D

EDITS = D.MIRRORED | D.TILTED | D.CROPPED | D.UNCROPPED | D.BORDERED | D.GREY | D.COLOUR
EDITS |= D.TONED | D.FILTERED | D.RETOUCHED | D.OTHER_TIME
FLAGS = st.sets(st.sampled_from(list(D)), max_size=4).map(lambda flags: D(sum(flags)))
EXTRAS = st.sampled_from(["", "", "a video"])
LINKS = st.builds(
    Link, st.just(COPY), st.just(1), FLAGS, FLAGS, st.sampled_from([0.5, 1, 2]), EXTRAS, EXTRAS
)


def file(number):
    analysis = SimpleNamespace(content=bytes([number]), format="JPEG", is_page=False)
    photo = SimpleNamespace(id=number, path=Path(f"/{number}.jpg"), size=9, mtime=0)
    photo.analysis = analysis
    return File(photo, Circumstances())


@given(LINKS)
def test_of_two_pictures_at_most_one_is_the_better(link):
    assert not (advantage(link) and advantage(link.reversed()))


@given(LINKS)
@example(Link(COPY, 1, D.DAMAGED | D.REDUNDANT, their_extras="a video"))
@example(Link(COPY, 1, D.DAMAGED | D.REDUNDANT | D.MIRRORED))
def test_a_spare_is_redundant_unedited_and_holds_nothing_more(link):
    _, other = copy_seats([file(1), file(2)], {bytes([2]): link})
    assert other.reason
    if other.role == "spare":
        assert D.REDUNDANT in link.theirs and not link.theirs & EDITS
        assert not link.their_extras and not link.ours & (D.STRIPPED | D.DAMAGED | D.DERIVED)


def test_a_rescan_notices_stars_and_edits_that_only_a_gallery_has(album):
    linked, darktable = Linked(album), StandIn()
    original = linked.save("a.jpg", picture(1))
    first, second = (
        darktable.add(shutil.copy2(original, linked.path(n))) for n in ("bb.jpg", "ccc.jpg")
    )
    assert linked.keeper() == "a.jpg"
    darktable.sql("UPDATE images SET flags = 4 WHERE id = ?", second)
    assert linked.keeper() == "ccc.jpg"
    for image in (first, second):
        darktable.step(image, "01", operation="exposure")
    assert linked.roles() == {"ccc.jpg": "keep", "bb.jpg": "version", "a.jpg": "spare"}
