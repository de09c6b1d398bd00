from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from upkin.hosts.digikam import kconfig

LINES = ["[A]", "[B]", "[A][Inner]", "k=1", "k[$i]=2", "kk=3", "# k=4", "other = 5", ""]


@given(st.lists(st.sampled_from(LINES)), st.sampled_from(["\n", "\r\n"]), st.booleans())
def test_writing_one_key_changes_no_other(lines, newline, ends_in_newline):
    text = newline.join(lines) + newline * ends_in_newline
    written = kconfig.write(text, "A/kk", "new")
    assert kconfig.read(written, "A/kk") == "new"
    removed = kconfig.write(written, "A/kk", None)
    assert kconfig.read(removed, "A/kk") is None
    for key in ("A/k", "A/k[$i]", "A/other", "B/kk"):
        assert kconfig.read(text, key) == kconfig.read(written, key) == kconfig.read(removed, key)


@pytest.mark.parametrize(
    ("line", "path"),
    [("k[$e]=$HOME/Pictures/", "~/Pictures"), (r"k=/a $$roll/b\\c\s", "/a $roll/b\\c ")],
)
def test_a_path_is_read_as_kde_reads_it(line, path):
    assert kconfig.read_path(f"[A]\n{line}\n", "A/k") == Path(path).expanduser()
