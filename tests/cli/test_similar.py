import json
import re

import pytest
from click.testing import CliRunner

from tests.systems import NO_SUCH_FILE, legal
from upkin.cli.main import upkin

AWKWARD = legal('-é "$(it\'s)".jpg')


@pytest.fixture
def folder(album):
    for seed in range(3):
        album.add(f"{seed}.jpg", seed)
    album.add(AWKWARD, 1, turn=270)
    album.scan(engine="classic")
    return album.folder


def similar(*arguments):
    return CliRunner().invoke(upkin, ["similar", *map(str, arguments)], catch_exceptions=False)


def test_each_query_gives_one_json_line_with_absolute_paths(folder, monkeypatch):
    monkeypatch.chdir(folder)
    result = similar("--json", "-n", 2, "1.jpg", "2.jpg")
    first, second = map(json.loads, result.stdout.splitlines())
    assert result.exit_code == 0
    assert (first["path"], second["path"]) == (str(folder / "1.jpg"), str(folder / "2.jpg"))
    copy, other = first["matches"]
    assert (copy["path"], copy["kind"], other["kind"]) == (str(folder / AWKWARD), "copy", "alike")
    assert 1 >= copy["score"] > other["score"] > 0
    assert result.stderr.count("Ri-HOG alone") == 1


def test_asking_for_rihog_needs_no_apology(folder):
    result = similar("--by", "rihog", folder / "1.jpg")
    assert (len(result.stdout.splitlines()), result.stderr) == (4, "")


def test_a_bad_query_is_one_line_and_the_rest_are_answered(folder):
    result = similar("--json", folder / "missing.jpg", folder / "0.jpg")
    failed, answered = map(json.loads, result.stdout.splitlines())
    assert result.exit_code == 1
    assert failed["matches"] == [] and re.search(NO_SUCH_FILE, failed["error"])
    assert len(answered["matches"]) == 2  # The two copies count once.
