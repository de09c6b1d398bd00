import sys

import pytest

from tests.programs import program_named


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-ins are shell scripts")
def test_another_program_of_the_same_name_is_passed_over(tmp_path, monkeypatch):
    for folder, says in (
        ("system", "This is not ImageMagick."),
        ("real", "Version: ImageMagick 6"),
    ):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "convert").write_text(f"#!/bin/sh\necho {says}\n")
        (tmp_path / folder / "convert").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/system:{tmp_path}/real")
    assert program_named("convert") == [f"{tmp_path}/real/convert"]
    monkeypatch.setenv("PATH", f"{tmp_path}/system")
    with pytest.raises(pytest.skip.Exception):
        program_named("convert")
