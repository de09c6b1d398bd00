import shutil

import numpy as np
import pytest
import skimage.data
from PIL import Image
from sklearn.decomposition import PCA

from tools.train import svms, writing
from tools.train.__main__ import main
from tools.train.export import to_onnx
from tools.train.lettering import Lettering
from tools.train.projections import CoarseComponents, Discriminants
from tools.train.samples import Samples, needing
from tools.train.svms import Recipe, fit_svms
from tools.train.thresholds import Trials, choose_rules, under_even_odds
from upkin.core.errors import UpkinError
from upkin.core.locations import bundled
from upkin.core.orientation import TURNS
from upkin.orientation.engine import Engine
from upkin.orientation.engines import WRITING
from upkin.orientation.hierarchy import Hierarchy, combine_stages
from upkin.orientation.writing import Reader


@pytest.fixture(autouse=True)
def small_search(monkeypatch):
    monkeypatch.setattr(svms, "_COSTS", (1.0, 3.0))
    monkeypatch.setattr(svms, "_WIDTHS", (0.3,))


def made_up_samples(signal):
    random = np.random.default_rng(0)
    features = random.normal(3, 2, (80, 4, 400)) + signal * random.normal(size=(4, 400))
    return Samples(features.astype(np.float32), np.array(TURNS), np.arange(80) % 4 == 0)


def test_onnx_gives_what_scikit_learn_gives():
    samples = made_up_samples(signal=0.5)
    fresh = samples.features[:5].reshape(20, -1) + np.float32(0.3)
    for projection in (PCA(20), CoarseComponents(20, (0.5, 1, 1)), Discriminants()):
        pipeline, _ = fit_svms(samples, Recipe(projection, 1000), seed=0)
        exported = Hierarchy(to_onnx(pipeline))
        expected = pipeline.transform(fresh)
        assert np.ptp(expected) > 4
        np.testing.assert_allclose([exported.log_odds(row) for row in fresh], expected, atol=0.02)


def test_held_out_scores_know_nothing_that_the_features_do_not():
    _, unseen = fit_svms(made_up_samples(signal=0), Recipe(Discriminants(), 1000), seed=0)
    assert np.mean(combine_stages(unseen[..., :3]).argmax(axis=2) == np.arange(4)) < 0.4


def test_chosen_rules_keep_false_alarms_rare_on_other_photos():
    def trials(seed):
        noise = np.random.default_rng(seed).normal(size=(1500, 4, 4))
        return Trials(3 * (2.5 * np.eye(4) + noise))

    rules = choose_rules(trials(0))
    verdicts = [under_even_odds(opinions[-1], rules) for opinions in trials(1).run(rules)]
    assert rules.sharpness == [pytest.approx(2.5 / 3, abs=0.08)]
    assert np.mean([v.sure and v.turn != 0 for v in verdicts[0::4]]) < 0.007
    assert np.mean([v.sure and v.turn == 90 for v in verdicts[1::4]]) > 0.25


@pytest.mark.filterwarnings("ignore:Only one class", "ignore:One or more of the test scores")
def test_one_seeded_command_trains_an_engine_on_any_folder(tmp_path):
    def landscape(seed):
        top, left = np.random.default_rng(seed).integers(350, size=2)
        ground = skimage.data.gravel()[top : top + 96, left : left + 128, None] * np.ones(
            3, np.uint8
        )
        ground[:40] = (120, 170, 250)
        return ground

    (tmp_path / "photos").mkdir()
    (tmp_path / "photos" / "broken.jpg").touch()
    for seed in range(40):
        Image.fromarray(landscape(seed)).save(tmp_path / "photos" / f"{seed}.png")
    options = [str(tmp_path / "photos"), "--engine", "classic", "--cache", str(tmp_path / "cache")]
    for name in ("first", "second"):
        main([*options, "--models", str(tmp_path / name)])
    for file in ("classic.onnx", "classic.json"):
        assert (tmp_path / "first" / file).read_bytes() == (tmp_path / "second" / file).read_bytes()
    shutil.copy(bundled("models") / WRITING, tmp_path / "first")
    engine = Engine("classic", tmp_path / "first", None)
    assert tuple(engine.judge(needing(t, landscape(99))).likeliest for t in TURNS) == TURNS


def test_the_network_for_writing_learns_from_rendered_text(tmp_path, monkeypatch):
    lettering = Lettering("gtk30", {"print": (1, ["DejaVuSans.ttf"])})
    random = np.random.default_rng(1)
    try:
        _, font, words = lettering.pick(random)
        page = 255 - writing._text("print", font, words, 20, random)
    except UpkinError as missing:
        pytest.skip(str(missing))
    small = {"TRAINING": lettering, "_SHEETS": 70, "_PHOTOS": 3, "_LAYERS": (48,)}
    for name, value in small.items():
        monkeypatch.setattr(writing, name, value)
    Image.fromarray(skimage.data.gravel()).save(tmp_path / "gravel.png")
    reader = Reader(writing.train_writing([tmp_path / "gravel.png"], seed=0))
    readings = [reader.read(needing(turn, np.dstack([page] * 3))) for turn in TURNS]
    assert tuple(TURNS[reading.log_odds.argmax()] for reading in readings) == TURNS
