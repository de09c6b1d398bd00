import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from upkin.library.library import open_library
from upkin.library.shortlists import TURN_LISTS, Shortlist, group_list, photo_list, turn_list


@pytest.fixture
def index():
    with open_library() as library:
        yield library.index


def name_photos(index, names):
    index.database.execute("DELETE FROM photos")
    index.database.execute_many(
        "INSERT INTO photos (folder, name, size, mtime, model) VALUES (x'2f', ?, 1, 1, '')",
        [(name.encode(),) for name in names],
    )


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sets(st.integers(1, 60)), st.integers(1, 7))
def test_paging_meets_each_id_once_and_finds_the_way_back(index, ids, size):
    shortlist = Shortlist(index, "SELECT value AS id FROM json_each(?)", (str(list(ids)),))
    pages = [shortlist.page(size)]
    while pages[-1].later:
        pages.append(shortlist.page(size, after=pages[-1].ids[-1]))
        assert shortlist.page(size, before=pages[-1].ids[0]) == pages[-2]
    assert [each for page in pages for each in page.ids] == sorted(ids)
    assert [page.earlier for page in pages] == [size * number for number in range(len(pages))]
    assert shortlist.page(size, after=60) == pages[0]


@pytest.mark.parametrize(
    ("words", "found"),
    [
        (["ÉTÉ"], [1, 2]),
        (["été", "2"], [2]),
        (["*"], [3]),
        (["[a]^-"], [4]),
        (["?"], []),
        (["%"], []),
        (["STRAßE"], [5]),
    ],
)
def test_a_search_takes_its_words_literally_in_either_case(index, words, found):
    name_photos(index, ["Été 1", "e\u0301te\u0301 2", "a*", "[A]^-", "Straße"])
    assert photo_list(index, words).ids() == found


def test_the_counts_that_a_page_keeps_asking_for_scan_no_table(index):
    for shortlist in [*(turn_list(index, name) for name in TURN_LISTS), group_list(index, "copy")]:
        plan = index.database.execute(f"EXPLAIN QUERY PLAN {shortlist.query}", shortlist.parameters)
        assert all(step[-1].startswith("SEARCH") for step in plan)
