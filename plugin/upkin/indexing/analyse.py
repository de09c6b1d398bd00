"""One photo from its bytes to its analysis and descriptor. This is what a worker does."""

import contextlib
import hashlib
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple

from upkin.indexing import analyses
from upkin.library.photo import Analysis
from upkin.orientation.engines import load_engine
from upkin.orientation.provenance import Provenance, provenance_of
from upkin.orientation.verdict import sideways_under
from upkin.photos.content import content_key
from upkin.sync.shown import OnRecord

if TYPE_CHECKING:
    from upkin.orientation.engine import Judgement


class Analysed(NamedTuple):
    analysis: Analysis
    descriptor: bytes
    """Of the picture turned upright."""


@dataclass(frozen=True)
class AnalysisJob:
    path: Path
    engine: str
    on_record: OnRecord = OnRecord()  # noqa: RUF009
    known: Analysed | None = None
    """Earlier results. If they are of the file's bytes, only the outdated ones are redone."""


def analyse(job: AnalysisJob) -> Analysed:
    """Raises PhotoError."""
    # The process that hands out the jobs has no need of the decoders or OpenCV.
    from upkin.features.miniature import miniature
    from upkin.metadata.embedded import embedded_packet
    from upkin.metadata.origin import read_origin
    from upkin.photos.decode import read_photo
    from upkin.similarity.descriptor import pack_embedding, split_descriptor

    photo, content = read_photo(job.path), content_key(job.path)
    # That process reads this for a new sidecar. If it crashes or hangs exiv2, it must do so here.
    with contextlib.suppress(OSError, ValueError):
        embedded_packet(job.path)
    old, old_descriptor = (
        job.known if job.known and job.known.analysis.content == content else (None, b"")
    )
    versions = analyses.current_versions(job.engine)
    redo = analyses.outdated(old.versions if old else "", versions)
    shown = job.on_record.shown(photo.embedded)

    @cache
    def provenance() -> Provenance:
        size = (photo.width, photo.height)
        return provenance_of(read_origin(job.path), size, photo.embedded, shown)

    @cache
    def judgement() -> "Judgement":
        return load_engine(job.engine).judge(
            shown.apply(photo.pixels),
            provenance().source,
            lambda side: shown.apply(read_photo(job.path, side).pixels),
        )

    if old and "verdict" not in redo:
        analysis = old
    else:
        verdict = judgement().verdict
        evidence = judgement().evidence._replace(device=provenance().device, shown=shown)
        analysis = Analysis(
            content=content,
            format=photo.format,
            width=photo.width,
            height=photo.height,
            embedded=photo.embedded,
            upright=shown.turned(verdict.turn),
            confidence=verdict.confidence,
            sure=verdict.sure,
            sideways=sideways_under(shown, verdict.sideways),
            miniature=b"",
            evidence=evidence.pack(),
            described=shown.turned(judgement().likeliest),
        )

    parts = split_descriptor(old_descriptor)
    if old and old.described != analysis.described:
        redo.update(parts)
    upright = analysis.described.apply(photo.pixels)
    for name, _, function in analyses.DESCRIPTOR:
        if name in redo:
            parts[name] = resolve_name(function)(upright)
    if "embedding" in redo:
        parts["embedding"] = pack_embedding(judgement().embedding)

    details = {
        name: old.details[name]
        if old and name not in redo
        else resolve_name(function)(job.path, photo)
        for name, _, function in analyses.DETAILS
    }
    analysis = replace(
        analysis,
        miniature=miniature(photo.pixels),
        picture=hashlib.sha256(photo.pixels.tobytes()).digest()[:8],
        details=details,
        versions=versions,
    )
    return Analysed(analysis, b"".join(parts.values()))


def warm_up(engine: str) -> None:
    """Load the models now, so that the first photo need not wait for them."""
    load_engine(engine)
