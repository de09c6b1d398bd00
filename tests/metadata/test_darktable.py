import numpy as np
import pytest

from tests.metadata.sidecars import TAGGED, array, beside, opened, xmp
from upkin.core.errors import SidecarError
from upkin.core.orientation import Orientation
from upkin.metadata.flip import flip_of_orientation, orientation_of_flip

CLOCKWISE, ANTICLOCKWISE, AS_EXIF = "05000000", "06000000", "ffffffff"


def history(end, *flips):
    entries = "".join(
        f'<rdf:li darktable:operation="flip" darktable:modversion="2" '
        f'darktable:enabled="{enabled}" darktable:params="{params}"/>'
        for enabled, params in flips
    )
    body = f"<darktable:history><rdf:Seq>{entries}</rdf:Seq></darktable:history>"
    return xmp(body, f'darktable:history_end="{end}"')


@pytest.mark.parametrize("orientation", Orientation)
def test_each_flip_does_what_its_bits_say(orientation):
    params = flip_of_orientation(orientation)
    stored = np.arange(6).reshape(2, 3)
    shown = stored[:: -1 if params[0] & 1 else 1, :: -1 if params[0] & 2 else 1]
    assert np.array_equal(shown.T if params[0] & 4 else shown, orientation.apply(stored))
    assert orientation_of_flip(params) == orientation


def test_as_exif_says_is_no_orientation():
    assert flip_of_orientation(None).hex() == AS_EXIF
    assert orientation_of_flip(bytes.fromhex(AS_EXIF)) is None


@pytest.mark.parametrize(
    ("data", "flip"),
    [
        (history(2, (1, CLOCKWISE), (1, ANTICLOCKWISE)), 8),
        (history(1, (1, CLOCKWISE), (1, ANTICLOCKWISE)), 6),
        (history(2, (1, CLOCKWISE), (0, ANTICLOCKWISE)), 6),
        (history(2, (1, CLOCKWISE), (1, AS_EXIF)), None),
        (history(0, (1, CLOCKWISE)), None),
        (xmp(attributes='darktable:xmp_version="5"'), None),
        (
            xmp(
                array("darktable:history_operation", "flip", "sharpen")
                + array("darktable:history_enabled", 1, 1)
                + array("darktable:history_modversion", 2, 1)
                + array("darktable:history_params", CLOCKWISE, "00")
            ),
            6,
        ),
    ],
    ids=["last", "undone", "disabled", "reset", "none in force", "no history", "old layout"],
)
def test_the_flip_in_force_is_read_and_the_sidecar_never_written(photo, data, flip):
    beside(photo).write_bytes(data)
    sidecar = opened(photo)
    assert (sidecar.darktable, sidecar.flip) == (True, flip)
    with pytest.raises(SidecarError, match="darktable owns"):
        sidecar.write(TAGGED)
    assert beside(photo).read_bytes() == data


@pytest.mark.parametrize(
    ("name", "flip"),
    [
        ("orientation-plus-90", 6),
        ("orientation-minus-90", 8),
        ("orientation-180", 3),
        ("nop", None),
    ],
)
def test_sidecars_that_darktable_wrote(shared, photo, name, flip):
    beside(photo).write_bytes((shared / f"formats/sidecars/darktable/{name}.xmp").read_bytes())
    assert opened(photo).flip == flip
