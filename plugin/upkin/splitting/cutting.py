"""From a page's file to the bytes of its prints' files. This is what a worker does."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from upkin.indexing.prints.reading import found_places, judge_prints, upright_corners
from upkin.metadata.derived import Heritage, was_cut_out
from upkin.photos.whole import read_whole
from upkin.prints.find import WORKING_SIDE
from upkin.prints.geometry import cut, size_of
from upkin.splitting.job import CutJob, CutPage

_THREADS = 4
"""One scan keeps only one worker busy, so its prints are cut side by side."""


def cut_page(job: CutJob) -> CutPage:
    """Decodes the page once, and resamples each print once."""
    if job.places is None and was_cut_out(job.path):
        return CutPage()
    whole = read_whole(job.path)
    height, width = whole.samples.shape[:2]
    pixels = whole.reduced(WORKING_SIDE)
    places = found_places(pixels, width, height) if job.places is None else job.places
    page = CutPage(
        (width, height),
        whole.embedded,
        hashlib.sha256(pixels.tobytes()).hexdigest()[:16],
        whole.suffix,
        judge_prints(pixels, (width, height), whole.embedded, places, job.engine),
    )
    if job.dry_run or not places:
        return page
    outlines = [
        upright_corners(place.sheet if job.keep_border else place.corners, place, whole.embedded)
        for place, _, _ in page.prints
    ]
    heritage = Heritage(job.path)
    with ThreadPoolExecutor(_THREADS) as threads:
        encoded = threads.map(lambda corners: whole.encode(cut(whole.samples, corners)), outlines)
        files = [
            heritage.add_to(data, *size_of(corners))
            for data, corners in zip(encoded, outlines, strict=True)
        ]
    return replace(page, files=files)
