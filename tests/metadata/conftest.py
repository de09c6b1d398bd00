import pytest

from tests.photos.samples import saved


@pytest.fixture
def photo(tmp_path):
    """A JPEG without metadata."""
    path = tmp_path / "IMG.jpg"
    path.write_bytes(saved("jpeg"))
    return path
