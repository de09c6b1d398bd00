"""The warm queries of `scale` at a million photos, without the time that it takes to link them."""

from tools.benchmark.scale import SIZES, empty_home, fill, real_descriptors, warm_queries
from tools.options import Options
from tools.tables import print_table
from upkin.library.storage import open_storage


def run(options: Options, size: int = SIZES[-1]) -> None:
    with empty_home(options) as photos, open_storage() as library:
        fill(library.index, photos, real_descriptors(options), size)
        results = warm_queries(library.index, size)
    print_table("From perturbed real descriptors", ("Photos", f"{size:,}"), results.items())
