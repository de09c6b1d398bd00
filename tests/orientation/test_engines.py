import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import skimage.data

from tools.train.drawings import drawing
from tools.train.samples import needing, photos_under, read_upright
from tools.train.versions import bordered, faded, grey, saved_as_jpeg
from upkin.core.errors import UpkinError
from upkin.core.locations import bundled
from upkin.core.orientation import TURNS
from upkin.features.backbone.network import Backbone
from upkin.features.backbone.weights import prepare
from upkin.features.scaling import with_short_side
from upkin.orientation import engines
from upkin.orientation.engine import Engine
from upkin.orientation.engines import ENGINES, load_engine, model_version

PHOTO = with_short_side(skimage.data.stereo_motorcycle()[0], 256)


def verdict(engine, pixels):
    return load_engine(engine).judge(pixels).verdict


@pytest.mark.parametrize("turn", TURNS)
def test_full_finds_the_turn_and_embeds_the_upright_photo(turn):
    judgement = load_engine("full").judge(needing(turn, PHOTO))
    assert (judgement.verdict.turn, judgement.verdict.sure) == (turn, True)
    assert (judgement.verdict.sideways > 0.5) == (turn in (90, 270))
    assert np.array_equal(judgement.embedding, Backbone(prepare()).look(PHOTO).embedding)


@pytest.mark.parametrize("turn", [90, 180])
def test_both_votes_find_the_turn_when_no_step_is_enough(turn, tmp_path):
    shutil.copytree(bundled("models"), tmp_path, dirs_exist_ok=True)
    rules = json.loads((tmp_path / "full.json").read_text()) | {"enough": [2, 2, 2]}
    (tmp_path / "full.json").write_text(json.dumps(rules))
    found = Engine("full", tmp_path, Backbone(prepare())).judge(needing(turn, PHOTO)).verdict
    assert (found.turn, found.sure) == (turn, True)


@pytest.mark.parametrize("change", [grey, faded, bordered])
def test_full_turns_a_scanned_print(change):
    found = verdict("full", needing(90, change(PHOTO, np.random.default_rng(0))))
    assert (found.turn, found.sure) == (90, True)


def test_the_light_engines_beat_chance_on_real_photos(shared):
    photos = [read_upright(path) for path in photos_under(shared / "photos" / "check")[::7]]
    turns = np.resize(TURNS, len(photos))
    shown = [saved_as_jpeg(needing(t, photo), 90) for t, photo in zip(turns, photos, strict=True)]
    assert np.mean([load_engine("classic").judge(p).likeliest for p in shown] == turns) > 0.55
    sideways = [verdict("wavelet", pixels).sideways > 0.5 for pixels in shown]
    assert np.mean(sideways == np.isin(turns, (90, 270))) > 0.6


@pytest.mark.parametrize("engine", ENGINES)
def test_a_verdict_does_not_depend_on_what_came_before(engine):
    first = verdict(engine, PHOTO)
    verdict(engine, PHOTO[:99, :170] // 2)
    assert verdict(engine, PHOTO) == first


@pytest.mark.parametrize("engine", ENGINES)
def test_blank_and_half_dark_frames_are_unsure_and_get_no_tag(engine):
    y, x = np.mgrid[:256, :341]
    frames = [x * 0, x * 0 + 255, (y < 128) * 210, (x < 150) * 90, (y + x / 9 > 140) * 200, x * 0.7]
    random = np.random.default_rng(0)
    for number, frame in enumerate(frames):
        grainy = frame[..., None] + random.normal(0, 6 * (number % 2), (*frame.shape, 3))
        found = verdict(engine, saved_as_jpeg(grainy.clip(0, 255).astype(np.uint8), 85))
        assert (found.turn, found.sure) == (0, False)


@pytest.mark.parametrize("engine", ENGINES)
def test_upright_screenshots_and_pages_get_no_tag(engine):
    seeds = (0, 1, 2, 3, 5, 6)  # 4 draws noise, which has no top
    pictures = [drawing(PHOTO, np.random.default_rng(seed)) for seed in seeds]
    assert [verdict(engine, pixels).turn for pixels in pictures] == [0] * 6


def test_the_version_follows_the_model_files(tmp_path, monkeypatch):
    shutil.copytree(bundled("models"), tmp_path / "models")
    (tmp_path / "models" / "classic.json").write_text("{}")
    before = {engine: model_version(engine) for engine in ENGINES}
    monkeypatch.setattr(engines, "bundled", tmp_path.joinpath)
    assert [e for e in ENGINES if model_version.__wrapped__(e) != before[e]] == ["classic"]


def test_the_version_is_known_without_numpy():
    code = (
        "import sys, upkin.orientation.engines as e; e.model_version('full'); print(*sys.modules)"
    )
    assert "numpy" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()


def test_an_unknown_engine_is_refused_with_the_choices():
    with pytest.raises(UpkinError, match="full, classic, wavelet"):
        load_engine("best")


def test_the_engines_fit_in_15_mb_and_all_models_in_20():
    sizes = {file.name: file.stat().st_size for file in bundled("models").iterdir()}
    assert sum(size for name, size in sizes.items() if name.startswith(ENGINES)) < 15_000_000
    assert sum(sizes.values()) < 20_000_000
