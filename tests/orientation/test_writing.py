import textwrap

import numpy as np
import pytest
import skimage.data
from PIL import Image, ImageDraw, ImageFont

import upkin
from tools.train.samples import needing
from upkin.core.locations import bundled
from upkin.core.orientation import TURNS
from upkin.features.glyphs import looks_like_paper, stroke_directions, turned_directions
from upkin.features.scaling import with_short_side
from upkin.orientation.engines import WRITING, load_engine
from upkin.orientation.writing import Reader

TEXT = (
    "Thank you for the parcel, which came on Friday. The children have already eaten the plums, "
    "and the jumper fits. We hope to visit in the spring, if the bridge is open again by then. "
)


def letter(lines=30):
    """In Pillow's own font, which training does not use."""
    page = Image.new("RGB", (1240, 1754), (240, 232, 210))
    text = "\n".join(textwrap.wrap(TEXT * 20, 80)[:lines])
    ImageDraw.Draw(page).text(
        (120, 200), text, (40, 40, 60), ImageFont.load_default(24), spacing=12
    )
    return np.asarray(page.rotate(1.5, Image.Resampling.BILINEAR, fillcolor="white"))


@pytest.mark.parametrize("engine", ["full", "classic"])
@pytest.mark.parametrize("turn", TURNS)
def test_a_scanned_letter_is_turned_by_its_writing(engine, turn, tmp_path):
    Image.fromarray(needing(turn, letter())).save(tmp_path / "letter.jpg")
    record = upkin.orient(tmp_path / "letter.jpg", engine=engine)
    assert (record.status, record.turn) == ("turn" if turn else "upright", turn)


def test_a_short_note_in_memory_is_turned_too():
    record = upkin.orient(needing(180, letter(lines=4)))
    assert (record.status, record.turn) == ("turn", 180)


@pytest.mark.parametrize("turn", TURNS)
def test_a_photograph_of_a_printed_page_is_read(turn):
    page = np.stack([skimage.data.page()] * 3, axis=-1)
    reading = Reader(bundled("models") / WRITING).read(needing(turn, page))
    assert reading.legible and TURNS[reading.log_odds.argmax()] == turn


def test_a_page_that_reads_both_ways_is_not_turned():
    page = letter(lines=18)
    assert upkin.orient(np.minimum(page, page[::-1, ::-1])).status != "turn"


@pytest.mark.parametrize("name", ["gravel", "brick", "grass", "coins"])
def test_a_texture_is_not_writing(name):
    pixels = np.stack([getattr(skimage.data, name)()] * 3, axis=-1)
    assert not Reader(bundled("models") / WRITING).read(pixels).is_text


@pytest.mark.parametrize("turn", TURNS)
def test_a_sign_counts_in_a_photo_but_cannot_decide_alone(turn):
    photo = Image.fromarray(skimage.data.coffee())
    draw = ImageDraw.Draw(photo)
    draw.rectangle((20, 20, 330, 90), "white")
    draw.text((35, 30), "Fresh every day", "darkred", ImageFont.load_default(38))
    reading = Reader(bundled("models") / WRITING).read(needing(turn, np.asarray(photo)))
    *_, second, best = np.sort(reading.in_a_photo())
    assert TURNS[reading.in_a_photo().argmax()] == turn and 10 < best / second < 35


@pytest.mark.parametrize("turn", [0, 90])
def test_an_ordinary_photo_is_not_read(turn):
    photo = with_short_side(skimage.data.stereo_motorcycle()[0], 256)
    asked = []
    load_engine("full").judge(needing(turn, photo), closer=asked.append)
    assert not asked and not looks_like_paper(photo)


def test_turning_the_directions_is_turning_the_window():
    windows = np.random.default_rng(0).normal(size=(3, 32, 32)).astype(np.float32)
    turned = stroke_directions(np.rot90(windows, -1, axes=(1, 2)))
    expected = turned_directions(turned, 0)
    np.testing.assert_allclose(
        turned_directions(stroke_directions(windows), 1), expected, atol=1e-4
    )
