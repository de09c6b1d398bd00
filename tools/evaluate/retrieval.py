"""How well `upkin similar` ranks, and what each of its parts contributes.

Photos are analysed as in a scan and ranked by the plugin's own code. Links play no part here.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np
from PIL import Image

from tools.described import described
from tools.evaluate.chen import COREL, RETRIEVED, corel_files, precision, print_paper_tables
from tools.evaluate.copy_makers import COPIES, QUALITY
from tools.options import Options
from tools.tables import print_table
from upkin.similarity.descriptor import Descriptors, Mask, Rows, unpack
from upkin.similarity.nearest import Selection, nearest, rows_of
from upkin.similarity.ranking import rank, rank_by_rihog

Ranker = Callable[[Descriptors, Descriptors, Mask, int], Rows]

_COPY_KINDS = ("quarter turn", "mirror", "strong JPEG", "crop to half")
_COPY_STEP = 50


def _without_rihog(query: Descriptors, library: Descriptors, among: Mask, count: int) -> Rows:
    return rank(replace(query, rihog=np.zeros_like(query.rihog)), library, among, count).rows


RANKERS: dict[str, Ranker] = {
    "Default ranking": lambda *asked: rank(*asked).rows,
    "… without Ri-HOG": _without_rihog,
    "`--by rihog`": lambda *asked: rank_by_rihog(*asked).rows,
}
_PLAIN = "Cosine of the embeddings"


def run(options: Options) -> None:
    print_ranking_tables(options)
    print_paper_tables(options)


def print_ranking_tables(options: Options) -> None:
    corel, holidays = corel_files(options), sorted((options.data / "photos" / "holidays").iterdir())
    library = unpack(described(options, corel))
    columns = [_precisions(library[:size]) for size in COREL.values()]
    columns.append(_mean_precisions(unpack(described(options, holidays)), holidays))
    print_table(
        "Ranking, in %",
        ["", *(f"{name}, precision at 12" for name in COREL), "Holidays, mAP"],
        [[name, *(column[name] for column in columns)] for name in columns[0]],
    )
    originals = np.arange(0, len(corel), _COPY_STEP)
    found = {
        kind: _found_first(_copies(options, kind, corel[::_COPY_STEP]), originals, library)
        for kind in _COPY_KINDS
    }
    print_table(
        f"The original ranks first among Corel-10K, in % of {len(originals)} copies",
        ["", *found],
        [[name, *(column[name] for column in found.values())] for name in RANKERS],
    )


def _rankings(library: Descriptors, queries: Rows, count: int) -> Mapping[str, Rows]:
    """By each method, the best `count` other rows for each query."""
    rows = np.arange(len(library))
    rankings = {
        name: np.array([ranker(library[q : q + 1], library, rows != q, count) for q in queries])
        for name, ranker in RANKERS.items()
    }
    embeddings = Selection.whole(library.embedding)
    best = rows_of(nearest(embeddings[queries], embeddings, count + 1))[:, ::-1]
    others = [found[found != query][:count] for query, found in zip(queries, best, strict=True)]
    return rankings | {_PLAIN: np.array(others)}


def _precisions(library: Descriptors) -> dict[str, str]:
    """With the query as its own first hit, as in the paper; in brackets, of 12 other photos."""
    rows = np.arange(len(library))
    return {
        name: f"{precision(np.column_stack([rows, found[:, :-1]])):.1f} ({precision(found):.1f})"
        for name, found in _rankings(library, rows, RETRIEVED).items()
    }


def _mean_precisions(library: Descriptors, paths: Sequence[Path]) -> dict[str, str]:
    """The mean of the precisions at each relevant photo; in brackets, by INRIA's trapezoids."""
    scenes = np.array([path.stem[:4] for path in paths])
    queries = np.flatnonzero([path.stem.endswith("00") for path in paths])
    results = {}
    for name, found in _rankings(library, queries, len(library) - 1).items():
        stepped, trapezoid = [], []
        for relevant in scenes[found] == scenes[queries, None]:
            places = np.flatnonzero(relevant)
            earlier = np.arange(len(places))
            at, before = (earlier + 1) / (places + 1), earlier / np.maximum(places, 1)
            stepped.append(at.mean())
            trapezoid.append((at + np.where(places, before, 1)).mean() / 2)
        results[name] = f"{100 * np.mean(stepped):.1f} ({100 * np.mean(trapezoid):.1f})"
    return results


def _copies(options: Options, kind: str, originals: Sequence[Path]) -> Descriptors:
    folder = options.cache / "corel-copies" / kind
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{original.stem}.jpg" for original in originals]
    for original, path in zip(originals, paths, strict=True):
        with Image.open(original) as picture:
            COPIES[kind](picture.convert("RGB"), Random(original.name)).save(path, quality=QUALITY)
    return unpack(described(options, paths))


def _found_first(copies: Descriptors, originals: Rows, library: Descriptors) -> dict[str, str]:
    everyone = np.ones(len(library), bool)
    results = {}
    for name, ranker in RANKERS.items():
        first = [ranker(copies[i : i + 1], library, everyone, 1)[0] for i in range(len(copies))]
        results[name] = f"{100 * np.mean(first == originals):.1f}"
    return results
