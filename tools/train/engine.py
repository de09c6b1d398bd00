"""Fitting all that one engine needs, short of its thresholds."""

from sklearn.pipeline import Pipeline

from tools.train.samples import Samples, messages
from tools.train.svms import RECIPES, fit_svms
from tools.train.thresholds import Trials
from upkin.orientation.hierarchy import combine_stages


def fit_engine(engine: str, samples: Samples, seed: int) -> tuple[dict[str, Pipeline], Trials]:
    """The engine's models by name, and what they say of the photos that they had not seen."""
    pipelines, evidence = {}, []
    for name in (name for name in RECIPES if name.startswith(engine)):
        messages.print(f"Training {name}")
        given = samples if name == engine else samples.ballots()
        pipelines[name], unseen = fit_svms(given, RECIPES[name], seed)
        evidence.append(combine_stages(unseen[~samples.drawn]))
    return pipelines, Trials(*evidence)
