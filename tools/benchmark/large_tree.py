"""100,000 indexed files in 1,000 folders. Nothing that uses them reads them, so they are stubs."""

import shutil
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

from tools.benchmark.running import UPKIN, environment, measure
from tools.options import Options
from upkin.indexing.analyse import AnalysisJob, analyse
from upkin.indexing.analyses import LINKS_VERSION, current_versions, model_name
from upkin.library.storage import open_storage
from upkin.orientation.engines import prepare_engine

FILES = 100_000
_PER_FOLDER = 100


def large_tree(options: Options) -> tuple[Path, Path]:
    """The folder of files, and the `UPKIN_HOME` in which all of them are up to date.

    One in ten needs turning, and one in twenty is unsure.
    """
    photos, home = options.cache / "tree" / "photos", options.cache / "tree" / "home"
    model, versions = model_name("full"), current_versions("full")
    made_for = home / "made-for"
    if made_for.exists() and made_for.read_text() == versions:
        return photos, home
    shutil.rmtree(photos.parent, ignore_errors=True)
    prepare_engine("full")
    sample = min((options.data / "photos/camera").glob("*.jpg"))
    analysis, descriptor = analyse(AnalysisJob(sample, "full"))
    with patch.dict("os.environ", environment(home)), open_storage() as library:
        index = library.index
        index.require_links(LINKS_VERSION)
        with index.transaction():
            for number in range(FILES):
                path = photos / f"roll {number // _PER_FOLDER:04}" / f"IMG_{number:06}.jpg"
                path.parent.mkdir(parents=True, exist_ok=True)
                path.touch()
                own = replace(
                    analysis,
                    content=number.to_bytes(16),
                    picture=number.to_bytes(8),
                    evidence="",
                    upright=analysis.embedded.turned(0 if number % 10 else 90),
                    sure=number % 20 != 1,
                )
                index.photos.store(path, path.stat(), model, own, descriptor)
            index.database.execute("UPDATE photos SET linking = 0")
    measure([*UPKIN, "scan", photos], home)
    made_for.write_text(versions)
    return photos, home
