import json
import shutil

import pytest

from tests.album import picture
from tests.linking.linked import Linked, camera_data
from tests.similarity.scenes import with_visitor
from upkin.cli.groups import groups
from upkin.core.workers import Workers
from upkin.indexing.analyse import AnalysisJob, analyse
from upkin.indexing.analyses import model_name
from upkin.library.index import discard_index
from upkin.library.storage import open_storage
from upkin.linking.groups import get_group, separate, take_back
from upkin.linking.related import related_to_file, related_to_indexed
from upkin.sync.rules import Ask

THREE = {"a.jpg", "small.jpg", "crop.jpg"}


@pytest.fixture
def linked(album):
    linked = Linked(album)
    linked.save("a.jpg", picture(1), exif=camera_data())
    linked.save("small.jpg", picture(1), size=(160, 120))
    linked.save("crop.jpg", picture(1)[:150, 40:], exif=camera_data())
    assert linked.scan() == {1: THREE}
    return linked


def part(linked, group, *names):
    with open_storage() as library:
        return separate(library, group, [linked.id(name) for name in names] or None)


def test_the_command_names_the_best_version_and_the_differences(linked, capsys):
    groups(["--json"], standalone_mode=False)
    paths = [str(linked.path(name)) for name in ("a.jpg", "crop.jpg", "small.jpg")]
    assert json.loads(capsys.readouterr().out) == {
        "id": 1,
        "kind": "copy",
        "paths": paths,
        "best": paths[0],
        "roles": ["keep", "version", "spare"],
        "reasons": [
            "shows the whole picture",
            "cropped",
            "reduced to 67% of the keeper's width, without the camera's data",
        ],
        "differences": [[], ["cropped"], ["smaller", "stripped"]],
        "spare_bytes": linked.path("small.jpg").stat().st_size,
    }
    groups([], standalone_mode=False)
    assert f"{paths[0]}  (shows the whole picture)" in capsys.readouterr().out


def test_a_file_that_went_since_the_scan_is_no_reason_to_delete_another(linked, capsys):
    linked.path("small.jpg").unlink()
    assert linked.groups() == {1: {"a.jpg", "crop.jpg"}}
    linked.save("a.jpg", picture(2))
    groups(["--json"], standalone_mode=False)
    printed = capsys.readouterr()
    assert printed.out == ""
    assert "Left out 1 copy group" in printed.err


def test_groups_can_be_cut_short_and_ordered_by_the_room_that_spares_take(linked):
    for seed in (2, 3):
        shutil.copy(linked.save(f"{seed}.jpg", picture(seed)), linked.path(f"{seed} too.jpg"))
    linked.scan()
    with open_storage() as library:
        first = get_group(library.index, 1, members=2)
        assert (first.size, len(first.members)) == (3, 2)
        ids = library.index.links.group_ids("copy", by_space=True)
        by_space = [get_group(library.index, group) for group in ids]
    room = [group.spare_bytes for group in by_space]
    assert room == sorted(room, reverse=True) and room[0] > room[-1]


def test_not_the_same_outlasts_new_copies_and_a_rebuilt_index_until_a_reset(linked, album, home):
    part(linked, 1, "small.jpg")
    assert linked.groups() == {1: {"a.jpg", "crop.jpg"}}
    linked.save("between.jpg", picture(1), size=(200, 150))
    for _ in range(2):
        together = [*linked.scan().values(), *linked.groups("scene").values()]
        assert together and not any({"a.jpg", "small.jpg"} <= names for names in together)
        discard_index(home)
    linked.scan()
    album.scan("small.jpg", request=Ask.RESET)
    assert list(linked.groups().values()) == [THREE | {"between.jpg"}]


def test_rejoining_takes_back_one_separation_only(linked):
    part(linked, 1, "small.jpg")
    partings = part(linked, 1)
    assert linked.groups() == {} == linked.groups("scene")
    with open_storage() as library:
        take_back(library, partings)
    assert linked.groups() == {1: {"a.jpg", "crop.jpg"}}


@pytest.mark.parametrize("named", ["small.jpg", "small too.jpg"])
def test_of_two_identical_files_only_the_one_that_was_named_leaves(linked, album, named):
    shutil.copy(linked.path("small.jpg"), linked.path("small too.jpg"))
    four = linked.scan()[1]
    partings = part(linked, 1, named)
    assert linked.groups() == {1: four - {named}} == linked.scan()
    with open_storage() as library:
        take_back(library, partings)
    assert linked.groups() == {1: four}
    part(linked, 1, named)
    album.scan(named, request=Ask.RESET)
    assert linked.groups() == {1: four}


def test_leaving_a_scene_keeps_a_photo_with_its_copies(linked):
    linked.save("next.jpg", with_visitor(picture(1), 100))
    linked.scan()
    part(linked, 2, "a.jpg")
    assert (linked.groups(), linked.groups("scene")) == ({1: THREE}, {})


def test_what_is_related_to_an_indexed_photo_and_to_a_stranger(linked, tmp_path):
    linked.save("next.jpg", with_visitor(picture(1), 100))
    linked.save("other.jpg", picture(2))
    linked.scan()
    a, small, crop, shot, other = (
        linked.id(f"{name}.jpg") for name in ("a", "small", "crop", "next", "other")
    )
    query = linked.save("query.jpg", picture(1)[:, ::-1], exif=camera_data())
    with open_storage() as library, Workers() as workers:
        assert related_to_indexed(library.index, a) == {
            small: ("copy", ("smaller", "stripped")),
            crop: ("copy", ("cropped",)),
            shot: ("scene", ()),
        }
        analysed = *analyse(AnalysisJob(query, "classic")), model_name("classic")
        assert related_to_file(library.index, query, *analysed, [a, shot, other], workers) == {
            a: ("copy", ("mirrored",)),
            shot: ("scene", ()),
        }
        assert related_to_file(library.index, query, *analysed, [], workers) == {}
