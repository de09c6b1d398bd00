from collections import defaultdict
from itertools import combinations, pairwise

from hypothesis import given
from hypothesis import strategies as st

from upkin.similarity.grouping import copy_groups, inherit_ids, missing_comparisons, scene_groups
from upkin.similarity.link import COPY, SCENE, Difference, Link

CLOSE, LOOSE, OTHER_SHOT = Link(COPY, 0.9), Link(COPY, 0.6), Link(SCENE, 0.8)
NOBODY = defaultdict(set)
PICTURES = [bytes([number]) for number in range(7)]
A, B, C, D = PICTURES[:4]


def both_ways(pairs):
    links = defaultdict(dict)
    for (first, second), link in pairs.items():
        links[first][second], links[second][first] = link, link.reversed()
    return links


def test_a_poor_copy_goes_to_the_frame_that_it_fits_best():
    links = both_ways({(A, C): LOOSE, (B, C): CLOSE})
    assert copy_groups([A, B, C], links, NOBODY) == [[A], [B, C]]


def test_an_enlarged_blur_does_not_join_two_frames():
    links = both_ways({(C, A): LOOSE, (C, B): CLOSE, (A, B): OTHER_SHOT})
    assert copy_groups([C, A, B], links, NOBODY) == [[C, B], [A]]


def test_two_crops_that_differ_are_both_copies_of_the_whole():
    crop = Link(COPY, 0.9, Difference.CROPPED, Difference.UNCROPPED)
    links = both_ways({(A, B): crop, (A, C): crop, (B, C): OTHER_SHOT})
    assert copy_groups([A, B, C], links, NOBODY) == [[A, B, C]]


def test_a_copy_of_a_copy_is_compared_with_the_best_version():
    links = both_ways({(A, B): CLOSE, (B, C): CLOSE})
    assert list(missing_comparisons([A, B, C], links, ())) == [(A, C)]
    assert list(missing_comparisons([A, B, C], links, {(A, C)})) == []


def test_a_slow_time_lapse_stays_in_small_groups_at_a_linear_cost():
    frames = [number.to_bytes(2) for number in range(500)]
    pairs = dict.fromkeys(pairwise(frames), CLOSE)
    while missing := list(missing_comparisons(frames, both_ways(pairs), ())):
        pairs |= dict.fromkeys(missing, OTHER_SHOT)
    assert len(pairs) < 4 * len(frames)
    assert max(map(len, copy_groups(frames, both_ways(pairs), NOBODY))) == 2


def test_a_chain_of_scenes_is_cut_short():
    frames = [number.to_bytes(2) for number in range(100)]
    links = both_ways(dict.fromkeys(pairwise(frames), OTHER_SHOT))
    scenes = scene_groups([[frame] for frame in frames], links, NOBODY)
    assert max(map(len, scenes)) <= 5
    assert sum(map(len, scenes)) > 90


def test_ids_follow_the_oldest_in_a_merge_and_the_most_in_a_split():
    assert inherit_ids([[(7, True), (7, True), (3, True)]]) == [3]
    assert inherit_ids([[(3, True)], [(3, True), (3, True)], []]) == [None, 3, None]
    assert inherit_ids([[(3, False), (3, False)], [(3, True)]]) == [None, 3]


PAIRS = st.sampled_from(list(combinations(PICTURES, 2)))


@given(st.dictionaries(PAIRS, st.sampled_from([CLOSE, LOOSE, OTHER_SHOT])), st.sets(PAIRS))
def test_no_group_rests_on_hearsay_or_overrules_the_user(pairs, parted):
    links, apart = both_ways(pairs), both_ways(dict.fromkeys(parted, OTHER_SHOT))
    shots = copy_groups(PICTURES, links, apart)
    assert sorted(picture for shot in shots for picture in shot) == PICTURES
    assert all(links[best][other].kind == COPY for best, *rest in shots for other in rest)
    scenes = scene_groups(shots, links, apart)
    assert len({shot for scene in scenes for shot in scene}) == sum(map(len, scenes))
    for group in shots + [[p for shot in scene for p in shots[shot]] for scene in scenes]:
        assert parted.isdisjoint(combinations(sorted(group), 2))
