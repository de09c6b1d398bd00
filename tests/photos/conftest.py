import pytest

from upkin.photos.decode import read_photo


@pytest.fixture
def read(tmp_path, capfd):
    """Decodes bytes, by default under a name that gives no hint. No decoder may print anything."""

    def read(data, name="photo.JpG", **options):
        (tmp_path / name).write_bytes(data)
        return read_photo(tmp_path / name, **options)

    yield read
    assert capfd.readouterr() == ("", "")
