import numpy as np
import pytest

from tests.similarity.vectors import Made
from upkin.features.rihog import mirrored
from upkin.similarity import ranking
from upkin.similarity.descriptor import unit
from upkin.similarity.ranking import has_peers, rank, rank_by_rihog


def ranked(made, count=12, method=rank):
    """The ranking for row 0 among the others."""
    library = made.descriptors()
    return method(library[:1], library, np.arange(len(library)) > 0, count)


def test_a_copy_embedded_another_way_up_ranks_first_and_look_alikes_follow():
    made = Made(500)
    made.make_twin(400, of=0)
    made.rihog[400] = mirrored(made.rihog[400])
    made.make_alike(300, of=0, noise=0.2)
    made.make_alike(100, of=0, noise=0.9)
    found = ranked(made)
    assert found.rows[:3].tolist() == [400, 300, 100]
    assert found.scores.tolist() == sorted(found.scores, reverse=True)
    assert 0 <= found.scores[-1] < found.scores[0] <= 1


def test_a_confirmed_copy_ranks_first_however_unlike_it_looks():
    made = Made(5000)
    made.make_twin(400, of=0)
    made.embedding[4000] = -made.embedding[0]
    library = made.descriptors()
    found = rank(library[:1], library, np.arange(5000) > 0, 3, copies=[0, 4000, 9999])
    assert found.rows[:2].tolist() == [4000, 400]
    assert found.scores[0] >= found.scores[1]


def test_an_equal_rihog_alone_does_not_beat_a_look_alike():
    made = Made(500)
    made.rihog[400] = made.rihog[0]
    made.make_alike(300, of=0, noise=1)
    assert ranked(made).rows[0] == 300


def test_the_papers_ranking_is_the_cosine_of_rihogs():
    made = Made(3000)
    made.make_alike(300, of=0, noise=0)
    vectors = unit(made.descriptors().rihog)
    cosines = vectors @ vectors[0]
    found = ranked(made, method=rank_by_rihog)
    assert found.rows.tolist() == np.argsort(-cosines)[1:13].tolist()
    assert found.scores == pytest.approx(cosines[found.rows], abs=1e-5)


def test_expansion_reaches_a_shot_through_the_one_between():
    made = Made(200)
    query, step, elsewhere = np.eye(made.embedding.shape[1])[:3]
    made.embedding[0] = query
    made.embedding[1] = 0.85 * query + 0.53 * step
    made.embedding[2] = 0.6 * query + 0.8 * elsewhere
    made.embedding[3] = 0.55 * query + 0.84 * step
    assert ranked(made).rows[:3].tolist() == [1, 3, 2]


def test_the_first_pass_over_signs_keeps_the_best(monkeypatch):
    made = Made(5000, width=768)
    for row in range(4000, 4012):
        made.make_alike(row, of=0, noise=3)
    monkeypatch.setattr(ranking, "SHORTLIST", 50)
    assert sorted(ranked(made).rows) == list(range(4000, 4012))


def test_a_large_library_gives_the_same_best_by_its_sketches(monkeypatch):
    made = Made(5000, width=768)
    for row in range(4000, 4012):
        made.make_alike(row, of=0, noise=2)
    made.make_alike(7, of=0, noise=0)
    made.make_twin(9, of=0)
    made.models[7], made.models[9] = 2, 0
    library = made.descriptors()
    among = np.arange(len(library)) > 0
    monkeypatch.setattr(ranking, "SHORTLIST", 50)
    monkeypatch.setattr(ranking, "LARGE", 1000)
    monkeypatch.setattr(ranking, "_SKETCH_BLOCK", 700)
    rows = rank(library[:1], library, among, 13, linked=True).rows.tolist()
    assert (rows[0], sorted(rows[1:])) == (9, list(range(4000, 4012)))
    few = np.isin(np.arange(len(library)), [20, 30])
    assert sorted(ranking.shortlist(library[:1], library, few, 50)) == [20, 30]


@pytest.mark.parametrize("models", [(0, 0), (0, 1), (1, 0), (1, 2)])
def test_without_embeddings_of_one_model_rihog_decides(models):
    made = Made(100)
    made.models[0], made.models[1:] = models
    made.make_alike(30, of=0, noise=0)
    made.rihog[60] = made.rihog[0] + 0.3 * made.rihog[60]
    library = made.descriptors()
    assert not has_peers(library[:1], library, np.arange(100) > 0)
    assert ranked(made).rows[0] == 60


def test_in_a_mixed_library_photos_of_another_model_fill_the_list_last():
    made = Made(10)
    made.models[1:8] = 2
    made.make_alike(1, of=0, noise=0)
    made.make_alike(9, of=0)
    made.make_alike(8, of=0, noise=2)
    found = ranked(made)
    assert found.rows[:2].tolist() == [9, 8]
    assert sorted(found.rows) == list(range(1, 10))


@pytest.mark.parametrize("method", [rank, rank_by_rihog])
def test_short_lists(method):
    assert len(ranked(Made(1), method=method).rows) == 0
    assert ranked(Made(2), method=method).rows.tolist() == [1]
    assert len(ranked(Made(3000), 2999, method).rows) == 2999
