import os

import pytest

from tests.systems import NO_SUCH_FILE
from upkin.core.errors import IncompleteError, PhotoError, UnreachableError
from upkin.photos.content import MAX_FILE_BYTES, content_key
from upkin.photos.decode import read_photo

both = pytest.mark.parametrize("use", [content_key, read_photo])


def test_the_key_is_the_start_of_the_sha_256(tmp_path):
    (tmp_path / "a").write_bytes(b"a" * 1_000_000)  # the long example of FIPS 180-2
    assert content_key(tmp_path / "a").hex() == "cdc76e5c9914fb9281a1c7e284d73e67"


@both
def test_what_the_system_refuses_is_unreachable(use, tmp_path):
    with pytest.raises(UnreachableError, match=NO_SUCH_FILE):
        use(tmp_path / "gone.jpg")


@both
def test_an_empty_file_is_incomplete(use, tmp_path):
    (tmp_path / "a.jpg").touch()
    with pytest.raises(IncompleteError, match="empty"):
        use(tmp_path / "a.jpg")


@both
@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_does_not_block(use, tmp_path):
    os.mkfifo(tmp_path / "a.jpg")
    with pytest.raises(PhotoError, match="not a regular file"):
        use(tmp_path / "a.jpg")


@both
def test_a_file_past_the_limit_is_refused(use, tmp_path):
    with open(tmp_path / "a.jpg", "wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(PhotoError, match="limit is 2 GB"):
        use(tmp_path / "a.jpg")
