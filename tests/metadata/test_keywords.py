"""Our tags among the user's keywords, as each host reads and rewrites them."""

from html import escape

import pytest

from tests.metadata.sidecars import (
    COPIES,
    RIGHT,
    TAGGED,
    array,
    beside,
    edit,
    opened,
    read_all,
    xmp,
)
from upkin.metadata.packet import Packet
from upkin.metadata.sidecar import Fields

BOTH = Fields(frozenset([RIGHT, COPIES]))
OURS_AS_CATEGORIES = (
    '<Category Assigned="0">Upkin<Category Assigned="0">Turn'
    '<Category Assigned="1">Right</Category></Category></Category>'
)


def items(photo, name):
    return Packet(beside(photo).read_bytes()).items(name)


def categories(*keywords, ours=""):
    inner = "".join(f'<Category Assigned="1">{keyword}</Category>' for keyword in keywords)
    return f"<Categories>{inner}{ours}</Categories>"


def rewrite_like_digikam(photo, keywords, subjects=None):
    """Six fields for the same tags, with only their last level in dc:subject."""
    packet = Packet(beside(photo).read_bytes())
    slashed, barred = [*keywords, "Upkin/Turn/Right"], [*keywords, RIGHT]
    for name, value in {
        "digiKam:TagsList": slashed,
        "MicrosoftPhoto:LastKeywordXMP": slashed,
        "lr:hierarchicalSubject": barred,
        "mediapro:CatalogSets": barred,
        "acdsee:categories": categories(*keywords, ours=OURS_AS_CATEGORIES),
        "dc:subject": [*keywords, "Right"] if subjects is None else subjects,
    }.items():
        packet.remove(name)
        packet.add({name: value})
    beside(photo).write_bytes(packet.data)


@pytest.mark.parametrize(
    ("body", "paths"),
    [
        (array("dc:subject", "Anna", "Rome"), ["Anna", "Rome"]),
        (array("lr:hierarchicalSubject", "Places|Rome"), ["Places|Rome"]),
        (array("digiKam:TagsList", "Places/Rome", kind="Seq"), ["Places|Rome"]),
        (array("MicrosoftPhoto:LastKeywordXMP", "Places/Rome"), ["Places|Rome"]),
        (f"<acdsee:categories>{escape(categories('R & B'))}</acdsee:categories>", ["R & B"]),
        (
            array("lr:hierarchicalSubject", "Places|Rome")
            + array("dc:subject", "Places", "Rome", "Anna"),
            ["Places|Rome", "Anna"],
        ),
    ],
)
def test_a_field_that_we_start_hides_no_keyword_and_goes_with_our_tags(photo, body, paths):
    beside(photo).write_bytes(xmp(body))
    opened(photo).write(TAGGED)
    assert items(photo, "digiKam:TagsList") == [x.replace("|", "/") for x in [*paths, RIGHT]]
    assert items(photo, "lr:hierarchicalSubject")[0] == paths[0]
    opened(photo).write(Fields())
    assert beside(photo).read_bytes() == xmp(body)


@pytest.mark.parametrize(
    "data",
    [
        xmp("<dc:subject><rdf:Bag/></dc:subject>"),
        xmp("<dc:subject>Anna</dc:subject>"),
        xmp(attributes='dc:subject="Anna"'),
    ],
)
def test_keywords_in_an_odd_form_survive(photo, data):
    beside(photo).write_bytes(data)
    before = items(photo, "dc:subject")
    opened(photo).write(TAGGED)
    assert items(photo, "dc:subject") == [*before, RIGHT]
    opened(photo).write(Fields())
    assert items(photo, "dc:subject") == before
    assert list(Packet(beside(photo).read_bytes()).properties) == ["dc:subject"]


def test_copies_follow_the_users_keywords_at_the_next_write(photo):
    beside(photo).write_bytes(xmp(array("dc:subject", "Anna")))
    opened(photo).write(TAGGED)
    edit(beside(photo), "-Subject-=Anna", "-Subject+=Ben")
    opened(photo).write(BOTH)
    assert items(photo, "lr:hierarchicalSubject") == ["Ben", COPIES, RIGHT]


def test_a_field_that_the_user_has_edited_keeps_its_copies(photo):
    beside(photo).write_bytes(xmp(array("dc:subject", "Anna")))
    opened(photo).write(TAGGED)
    edit(beside(photo), "-TagsList+=Ben")
    opened(photo).write(Fields())
    assert items(photo, "digiKam:TagsList") == ["Anna", "Ben"]


@pytest.mark.parametrize(
    "removal",
    ["-TagsList-=Upkin/Turn/Right", f"-HierarchicalSubject-={RIGHT}", f"-Subject-={RIGHT}"],
)
def test_a_tag_taken_out_of_any_one_field_counts_as_removed(photo, removal):
    edit(photo, "-Subject=Right")
    opened(photo).write(BOTH)
    edit(beside(photo), removal)
    sidecar = opened(photo)
    assert sidecar.written - sidecar.fields.tags == {RIGHT}
    sidecar.write(sidecar.fields)
    assert b"Turn" not in beside(photo).read_bytes()
    assert opened(photo).written == {COPIES}
    opened(photo).write(Fields())
    assert not beside(photo).exists()


@pytest.mark.parametrize(
    ("keywords", "subjects"),
    [([], None), (["Anna"], None), (["Right"], None), (["Right"], ["Right"])],
)
def test_a_rewrite_by_digikam_is_no_removal_and_is_cleaned_up_later(photo, keywords, subjects):
    beside(photo).write_bytes(xmp(array("dc:subject", *keywords), 'tiff:Make="x"'))
    opened(photo).write(TAGGED)
    rewrite_like_digikam(photo, keywords, subjects)
    assert opened(photo).fields == TAGGED
    opened(photo).write(Fields())
    [fields] = read_all(beside(photo))
    assert "pkin" not in str(fields)
    assert items(photo, "dc:subject") == items(photo, "mediapro:CatalogSets") == keywords
    assert fields.get("acdsee:Categories") == (categories(*keywords) if keywords else None)


def test_a_removal_in_geeqie_after_a_rewrite_by_digikam_counts(photo):
    opened(photo).write(TAGGED)
    rewrite_like_digikam(photo, ["Anna"], subjects=["Anna"])
    assert opened(photo).fields == Fields()


def test_tags_under_an_earlier_root_are_replaced(photo):
    opened(photo).write(TAGGED)
    sidecar, renamed = opened(photo, "To do"), Fields(frozenset(["To do|Turn 1/4 & <check>"]))
    assert sidecar.fields == TAGGED
    sidecar.write(renamed)
    assert opened(photo, "To do").fields == renamed
    assert b"Right" not in beside(photo).read_bytes()


def test_tags_under_our_root_are_ours_without_a_record(photo):
    beside(photo).write_bytes(xmp(array("digiKam:TagsList", "Upkin/Turn/Right", "Upkins", "Upkin")))
    sidecar = opened(photo)
    assert (sidecar.fields, sidecar.written) == (TAGGED, frozenset())
    sidecar.write(Fields())
    assert items(photo, "digiKam:TagsList") == ["Upkins", "Upkin"]
