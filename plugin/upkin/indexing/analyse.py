"""One photo from its bytes to its verdict and descriptor. This is what a worker does."""

import contextlib
from dataclasses import dataclass
from pathlib import Path

from upkin.library.photo import Analysis
from upkin.orientation.engines import load_engine, model_version
from upkin.orientation.verdict import sideways_under
from upkin.photos.content import content_key
from upkin.similarity.version import DESCRIPTOR_VERSION
from upkin.sync.shown import OnRecord


@dataclass(frozen=True)
class AnalysisJob:
    path: Path
    engine: str
    on_record: OnRecord = OnRecord()  # noqa: RUF009


def model_name(engine: str) -> str:
    """Names all that an analysis depends on. Records made under another name are made again."""
    return f"{engine}/{model_version(engine)}/{DESCRIPTOR_VERSION}"


def analyse(job: AnalysisJob) -> tuple[Analysis, bytes]:
    """The analysis, and the descriptor of the picture turned upright. Raises PhotoError."""
    # The process that hands out the jobs has no need of the decoders or OpenCV.
    from upkin.features.miniature import miniature
    from upkin.metadata.embedded import embedded_packet
    from upkin.photos.decode import read_photo
    from upkin.similarity.descriptor import describe

    photo = read_photo(job.path)
    # That process reads this for a new sidecar. If it crashes or hangs exiv2, it must do so here.
    with contextlib.suppress(OSError, ValueError):
        embedded_packet(job.path)
    shown = job.on_record.shown(photo.embedded)
    judgement = load_engine(job.engine).judge(shown.apply(photo.pixels))
    verdict = judgement.verdict
    upright = shown.turned(verdict.turn)
    analysis = Analysis(
        content=content_key(job.path),
        format=photo.format,
        width=photo.width,
        height=photo.height,
        embedded=photo.embedded,
        upright=upright,
        confidence=round(verdict.confidence, 4),
        sure=verdict.sure,
        sideways=sideways_under(shown, verdict.sideways),
        miniature=miniature(photo.pixels),
    )
    return analysis, describe(upright.apply(photo.pixels), judgement.embedding)


def warm_up(engine: str) -> None:
    """Load the models now, so that the first photo need not wait for them."""
    load_engine(engine)
