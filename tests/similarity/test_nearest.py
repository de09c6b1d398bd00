import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from upkin.similarity import nearest as module
from upkin.similarity.descriptor import quantise, unit
from upkin.similarity.nearest import Selection, nearest, rows_of


@given(st.integers(1, 700), st.integers(1, 300), st.integers(1, 8), st.integers(0, 99))
def test_small_searches_equal_a_full_sort(size, asked, count, seed):
    random = np.random.default_rng(seed)
    table = random.integers(1, 4, (2 * size, 4)).astype(np.uint8)  # Few values, so many ties.
    members = np.sort(random.choice(len(table), size, replace=False))
    queries = random.integers(1, 256, (asked, 4)).astype(np.uint8)
    hits = nearest(Selection.whole(queries), Selection(table, members), count)[:, ::-1]
    vectors = table[members].astype(np.float32)
    scores = (queries @ vectors.T) * (1 / np.sqrt(np.square(vectors).sum(axis=1)))
    expected = members[np.argsort(-scores, kind="stable")[:, :count]]
    assert rows_of(hits[:, :size]).tolist() == expected.tolist()
    assert (hits[:, size:] < 0).all()


@pytest.fixture
def compared(monkeypatch):
    """Makes a few thousand rows count as large, and lists the size of each full comparison."""
    sizes, compare_all = [], module._compare_all

    def counting(queries, members, count):
        sizes.append(len(queries) * len(members))
        return compare_all(queries, members, count)

    monkeypatch.setattr(module, "EXACT_LIMIT", 500)
    monkeypatch.setattr(module, "_CELL", 50)
    monkeypatch.setattr(module, "_LARGEST_CELL", 400)
    monkeypatch.setattr(module, "_compare_all", counting)
    return sizes


def test_cells_find_close_pairs_for_a_fraction_of_the_work(compared):
    random = np.random.default_rng(0)
    originals = unit(random.standard_normal((4000, 32)))
    copies = originals + 0.3 * unit(random.standard_normal(originals.shape))
    everything = Selection.whole(quantise(np.vstack([originals, copies]), np.int8))
    hits = nearest(everything, everything, 2)
    assert sum(compared) < 8000**2 / 8
    assert np.mean(rows_of(hits[:, 0]) == (np.arange(8000) + 4000) % 8000) > 0.95
    assert (nearest(everything, everything, 2) == hits).all()


def test_equal_vectors_that_no_cell_can_split_are_not_all_compared(compared):
    everything = Selection.whole(np.ones((10_000, 32), np.int8))
    assert (rows_of(nearest(everything, everything, 2)) == [1, 0]).all()
    assert sum(compared) < 10_000**2 / 5


def test_one_query_in_a_large_table_is_one_pass(compared):
    table = quantise(np.random.default_rng(0).standard_normal((5000, 32)), np.int8)
    hits = nearest(Selection(table, np.array([4321])), Selection.whole(table), 1)
    assert (rows_of(hits).item(), compared) == (4321, [5000])
