"""The descriptors that a scan with the default engine stores for a set of photos, cached."""

import sys
from collections.abc import Sequence
from pathlib import Path
from zlib import crc32

import numpy as np

from tools.options import Options
from upkin.core.errors import PhotoError
from upkin.core.workers import Workers
from upkin.indexing.analyse import AnalysisJob, analyse
from upkin.indexing.analyses import current_versions
from upkin.orientation.engines import prepare_engine
from upkin.photos.content import content_key

ENGINE = "full"


def described(options: Options, paths: Sequence[Path]) -> list[bytes]:
    key = crc32(current_versions(ENGINE).encode() + b"".join(map(content_key, paths)))
    cached = options.cache / f"descriptors-{key:08x}.npy"
    if not cached.exists():
        print(f"Analysing {len(paths):,} photos.", file=sys.stderr)
        prepare_engine(ENGINE)
        rows = []
        with Workers() as workers:
            for job, result in workers.map(analyse, (AnalysisJob(path, ENGINE) for path in paths)):
                if isinstance(result, PhotoError):
                    raise SystemExit(f"{job.path}: {result}")
                rows.append(np.frombuffer(result[1], np.uint8))
        np.save(cached, rows)
    return [row.tobytes() for row in np.load(cached)]
