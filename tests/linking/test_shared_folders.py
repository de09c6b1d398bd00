import os
from pathlib import Path

from upkin.library.shortlists import Shared
from upkin.linking.shared_folders import folder_pairs


def pairs_of(*folders, roots=()):
    def spelled(path):
        return os.fsencode(path.replace("/", os.sep))

    pairs = folder_pairs(
        [Shared(spelled(a), spelled(b), 2, 10) for a, b in folders], map(Path, roots)
    )
    return [(p.folder.replace(os.sep, "/"), p.keepers.replace(os.sep, "/"), p.count) for p in pairs]


def test_a_backup_is_one_line_however_many_folders_it_has():
    assert pairs_of(
        ("/disk/Old/2019/Rome", "/home/me/Pictures/2019/Rome"),
        ("/disk/Old/2020", "/home/me/Pictures/2020"),
        ("/disk/Older/2020", "/home/me/Pictures/2020"),
    ) == [("/disk/Old", "/home/me/Pictures", 4), ("/disk/Older/2020", "/home/me/Pictures/2020", 2)]


def test_a_folder_with_copies_from_all_over_another_is_one_line():
    keepers = ("/me/Pictures/2019", "/me/Pictures/2020/May", "/disk/Scans")
    found = pairs_of(*[("/me/Pictures/Chat", each) for each in keepers], roots=["/me", "/disk"])
    assert found == [("/me/Pictures/Chat", "/me/Pictures", 4), ("/me/Pictures/Chat", keepers[2], 2)]


def test_each_direction_has_its_line_and_so_have_copies_beside_their_keepers():
    found = pairs_of(("/p/a", "/p/b"), ("/p/b", "/p/a"), ("/p/a", "/p/a"), ("/p/b", "/p/b"))
    assert found == [("/p", "/p", 4), ("/p/a", "/p/b", 2), ("/p/b", "/p/a", 2)]
