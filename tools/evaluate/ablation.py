"""What the wavelet statistics and each step of the cascade give the `full` engine.

The engine is trained again on part of photos/train, with and without them, and cross-validated.
"""

from dataclasses import replace

import numpy as np

from tools.evaluate.verdicts import Verdicts, percent
from tools.options import Options
from tools.tables import print_table
from tools.train.engine import fit_engine
from tools.train.samples import TrainingSet
from tools.train.thresholds import NEVER, Trials, choose_rules, under_even_odds
from upkin.core.orientation import TURNS
from upkin.orientation.cascade import STEPS, Rules
from upkin.orientation.engine import INPUTS
from upkin.orientation.hierarchy import Odds

_PHOTOS = 1600
_RATES = ["Four-way", "First stage", "Turned, given the right `turn`", "Upright, given `turn`"]


def run(options: Options) -> None:
    photos = TrainingSet(options.data / "photos" / "train", options.cache)
    trials = _trials(photos, INPUTS["full"])
    _print_steps(trials, choose_rules(trials))
    rows = []
    for name, these in (("with", trials), ("without", _trials(photos, ("layout",)))):
        rules = choose_rules(these)
        opinions = these.run(rules)
        rows.append([f"First look, {name}", *_rates(opinions, rules, steps=1)])
        rows.append([f"Whole cascade, {name}", *_rates(opinions, rules)])
    print_table("With and without the wavelet statistics", ["", *_RATES], sorted(rows))


def _trials(photos: TrainingSet, inputs: tuple[str, ...]) -> Trials:
    return fit_engine("full", photos.samples(inputs, _PHOTOS), seed=0)[1]


def _print_steps(trials: Trials, rules: Rules) -> None:
    opinions = trials.run(rules)
    taken, upright = np.array([len(each) for each in opinions]), trials.truth == 0
    rows = []
    for step, name in enumerate(STEPS):
        reach = f"{percent(taken[upright] > step)} / {percent(taken[~upright] > step)}"
        rows.append([f"Up to: {name}", reach, *_rates(opinions, rules, step + 1)])
    everything = trials.run(replace(rules, enough=[NEVER] * len(rules.enough)))
    rows.append(["Every step for every photo", "", *_rates(everything, rules)])
    header = ["", "Upright / turned photos that get this far", *_RATES]
    print_table(f"The cascade on {len(trials.looks):,} training photos", header, rows)


def _rates(opinions: list[list[Odds]], rules: Rules, steps: int = len(STEPS)) -> list[str]:
    verdicts = [under_even_odds(each[:steps][-1], rules) for each in opinions]
    found = Verdicts.of(np.resize(TURNS, len(verdicts)), verdicts)
    flags = (found.right, found.first_stage_right, found.caught, found.false_alarms)
    return [percent(each, 2) for each in flags]
