import pytest

from tests.album import BrightEdge
from upkin.indexing import analyses
from upkin.indexing.analyses import Analyser
from upkin.library.storage import open_storage
from upkin.similarity.descriptor import split_descriptor

calls = []


def width_of(path, photo):
    calls.append(path.name)
    return {"width": photo.width}


def zeros(pixels):
    return bytes(len(split_descriptor(bytes(9999))["landmarks"]))


def query(sql):
    with open_storage() as library:
        return library.index.database.execute(sql).fetchall()


@pytest.fixture
def album(album):
    album.add("a.jpg", 1, 90)
    album.add("b.jpg", 1, 90, quality=70)
    album.scan()
    calls.clear()
    return album


def test_a_better_verdict_leaves_descriptors_and_links_alone(album, monkeypatch):
    before = query("SELECT * FROM descriptors")
    monkeypatch.setattr("upkin.similarity.descriptor.pack_embedding", pytest.fail)
    album.model = "better"
    album.scan()
    assert album.engine.judged == 4
    assert query("SELECT * FROM descriptors") == before


def test_a_verdict_that_finds_another_top_describes_the_picture_anew(album):
    class Contrary(BrightEdge):
        def judge(self, pixels, *rest, **more):
            return super().judge(pixels[::-1, ::-1], *rest, **more)

    before = query("SELECT data FROM descriptors")
    album.engine, album.model = Contrary(), "contrary"
    assert album.verdict("a.jpg") == ("turn", 270)
    assert set(query("SELECT data FROM descriptors")).isdisjoint(before)


def test_a_new_analysis_is_worked_out_alone_and_once(album, monkeypatch):
    details = analyses.DETAILS
    for version, expected in ((1, 2), (1, 2), (2, 4)):
        added = Analyser("test", version, f"{__name__}:width_of")
        monkeypatch.setattr(analyses, "DETAILS", (*details, added))
        album.scan()
        assert (len(calls), album.engine.judged) == (expected, 2)
    with open_storage() as library:
        assert library.index.photos.get(1).analysis.details["test"] == {"width": 180}


def test_one_part_of_the_descriptor_is_renewed_without_the_others(album, monkeypatch):
    sql = "SELECT data FROM descriptors WHERE photo = 1"
    before = split_descriptor(query(sql)[0][0])
    better = Analyser("landmarks", 99, f"{__name__}:zeros")
    monkeypatch.setattr(analyses, "DESCRIPTOR", (analyses.DESCRIPTOR[0], better))
    album.scan()
    assert split_descriptor(query(sql)[0][0]) == before | {"landmarks": zeros(None)}
    assert album.engine.judged == 2


def test_better_comparison_rules_reach_an_old_library_and_groups_keep_their_ids(album, monkeypatch):
    links, members = query("SELECT * FROM links"), query("SELECT * FROM members")
    assert links and members
    query("UPDATE links SET strength = -1")
    monkeypatch.setattr("upkin.indexing.scan.LINKS_VERSION", 99)
    album.scan()
    assert (query("SELECT * FROM links"), query("SELECT * FROM members")) == (links, members)
    assert album.engine.judged == 2
