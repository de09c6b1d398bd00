import numpy as np
import pytest

from tests.similarity.vectors import Made
from upkin.features.rihog import mirrored
from upkin.similarity import neighbours
from upkin.similarity.neighbours import nearest_pairs


def places(pairs):
    return {pair: i for i, pair in enumerate(zip(pairs.first, pairs.second, strict=True))}


def test_candidates_come_from_the_embedding_and_from_rihog_mirrored_too():
    made = Made(300)
    made.make_alike(10, of=200)
    made.make_twin(20, of=200)
    made.rihog[250] = mirrored(made.rihog[200])
    pairs = nearest_pairs(made.descriptors(), np.array([200]), count=2)
    at = places(pairs)
    assert len(pairs) <= 4
    assert pairs.embedding[at[10, 200]] == pytest.approx(0.9, abs=0.05)
    assert pairs.twins[[at[20, 200], at[200, 250], at[10, 200]]].tolist() == [True, False, False]


def test_each_pair_stands_once_in_order():
    pairs = nearest_pairs(Made(100).descriptors(), np.arange(100)[::-1])
    assert list(places(pairs)) == sorted(places(pairs))
    assert len(places(pairs)) == len(pairs) > 300
    assert (pairs.first < pairs.second).all()


@pytest.mark.parametrize("models", [(0, 0), (0, 1), (1, 0), (1, 2)])
def test_only_embeddings_of_one_model_are_compared(models):
    made = Made(200)
    made.models[:100], made.models[100:] = models
    made.make_alike(150, of=5, noise=0)
    made.make_twin(160, of=5)
    pairs = nearest_pairs(made.descriptors(), np.array([5]), count=1)
    assert (5, 150) not in places(pairs)
    assert np.isnan(pairs.embedding[places(pairs)[5, 160]])


def test_rows_that_are_left_out_and_blank_frames_are_never_paired():
    made = Made(6)
    made.models[:] = 0
    made.rihog[[1, 2]] = 0
    pairs = nearest_pairs(made.descriptors(), np.arange(6), among=np.arange(6) != 4)
    assert list(places(pairs)) == [(0, 3), (0, 5), (3, 5)]


def test_ten_thousand_equal_photos_hang_together_through_few_pairs_and_hide_no_others():
    made = Made(10_100, width=64)
    made.make_twin(slice(10_000), of=0)
    made.embedding[:10_000] = made.embedding[0]
    made.make_alike(10_099, of=10_000)
    pairs = nearest_pairs(made.descriptors(), np.arange(10_100), count=3)
    assert len(pairs) <= 6 * 10_100
    assert set(pairs.second[pairs.first == 0]) >= set(range(1, 10_000))
    assert (10_000, 10_099) in places(pairs)


def test_equal_photos_do_not_crowd_out_a_near_copy():
    made = Made(100)
    made.make_alike(50, of=0)
    for rows, of in [(slice(0, 20), 0), (slice(50, 70), 50)]:
        made.make_twin(rows, of)
        made.embedding[rows] = made.embedding[of]
    assert (0, 50) in places(nearest_pairs(made.descriptors(), np.array([0, 50])))


def test_one_new_photo_in_a_large_library_is_compared_with_a_shortlist(monkeypatch):
    made = Made(3000)
    made.make_alike(2999, of=17, noise=1)
    monkeypatch.setattr(neighbours, "EXACT_LIMIT", 1000)
    monkeypatch.setattr(neighbours, "SHORTLIST", 20)
    assert (17, 2999) in places(nearest_pairs(made.descriptors(), np.array([2999]), count=1))


@pytest.mark.parametrize("size", [0, 1])
def test_a_library_too_small_for_a_pair(size):
    assert len(nearest_pairs(Made(1).descriptors()[:size], np.arange(size))) == 0
