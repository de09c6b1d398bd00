import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from upkin.library.shortlists import TURN_LISTS, PhotoList, find_photos, fold, shared_folders
from upkin.library.storage import open_storage

WITH_FIXTURE = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture
def index():
    with open_storage() as library:
        yield library.index


def fill(index, rows):
    """Each is an id, a folder, a name, and whether the file is there."""
    index.database.execute("DELETE FROM photos")
    index.database.execute_many(
        "INSERT INTO photos (id, folder, name, present, size, mtime, model)"
        " VALUES (?, ?, ?, ?, 1, 1, '')",
        [(photo, folder.encode(), name.encode(), there) for photo, folder, name, there in rows],
    )


@WITH_FIXTURE
@given(st.sets(st.integers(1, 60)), st.integers(1, 7))
def test_paging_meets_each_id_once_and_finds_the_way_back(index, ids, size):
    fill(index, [(photo, "/", str(photo), True) for photo in ids])
    shortlist = PhotoList(index, "upright")
    pages = [shortlist.page(0, size)]
    while pages[-1].next:
        pages.append(shortlist.page(pages[-1].next, size))
        assert shortlist.page(pages[-1].previous, size) == pages[-2]
    assert [each for page in pages for each in page.items] == sorted(ids)
    assert [page.earlier for page in pages] == [size * number for number in range(len(pages))]
    assert shortlist.page(61, size) == pages[0]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("ete", [1, 2]),
        ("ÉTÉ 2", [2]),
        ("*", [3]),
        ("[a]^-", [4]),
        ("?", []),
        ("%", []),
        ("STRASSE", [5]),
        ("zurich lodz", [6]),
        ("京都", [7]),
    ],
)
def test_a_search_takes_its_words_literally_whatever_case_and_accents(index, text, found):
    names = ["Été 1", "e\u0301te\u0301 2", "a*", "[A]^-", "Straße", "Łódź", "京都"]
    fill(index, [(photo, "/Zürich", name, True) for photo, name in enumerate(names, 1)])
    assert sorted(find_photos(index, text, 0, 9).items) == found


WORDS = st.text("aÉb", min_size=1, max_size=3)


@WITH_FIXTURE
@given(st.dictionaries(st.tuples(WORDS, WORDS), st.booleans()), st.text("ae/ ", max_size=4))
def test_a_search_finds_what_a_look_at_every_path_would(index, files, text):
    paths = sorted(files)
    fill(index, [(n, f"/{path[0]}", path[1], files[path]) for n, path in enumerate(paths)])
    expected = [
        number
        for number, path in enumerate(paths)
        if files[path] and all(word in fold(f"/{path[0]}/{path[1]}") for word in text.split())
    ]
    pages = [find_photos(index, text, start, 2) for start in range(0, len(expected) or 1, 2)]
    assert [photo for page in pages for photo in page.items] == expected
    assert pages[0].total == len(expected)


def test_what_every_page_counts_reads_an_index_made_for_it(index):
    statements = []
    index.database._connection.set_trace_callback(statements.append)
    for name in (*TURN_LISTS, "to_embed", "unreadable"):
        PhotoList(index, name).count()
    shared_folders(index)
    for statement in statements.copy():
        plan = index.database.execute(f"EXPLAIN QUERY PLAN {statement}").fetchall()
        assert len(plan) == 1, statement
        assert "INDEX" in plan[0][-1], statement
