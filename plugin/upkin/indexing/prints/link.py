"""The step of a scan that describes the prints on new pages and links them to the library."""

from upkin.core.errors import PhotoError
from upkin.core.progress import Progress
from upkin.core.settings import Settings
from upkin.core.workers import Workers
from upkin.indexing.analyses import model_name
from upkin.indexing.prints.jobs import DescribeJob
from upkin.library.index import Index
from upkin.library.prints import Place
from upkin.orientation.engines import prepare_engine

_COMPARED = "prints compared"
"""The fact that holds the serial of the last descriptor that the prints were compared with."""


def link_prints(index: Index, settings: Settings, workers: Workers, progress: Progress) -> None:
    _describe(index, settings, workers, progress)
    serial, newest = int(index.fact(_COMPARED) or 0), index.links.newest_descriptor()
    if not index.prints.have_news(serial):
        return
    from upkin.indexing.prints import (
        matching,  # A rescan that finds nothing must not wait for numpy.
    )

    progress.stage("Comparing prints")
    prints = index.prints.all()
    new = matching.print_parts(index, [each for each in prints if not each.compared])
    matches = [
        *matching.match_with_photos(index, new, workers),
        *matching.match_with_prints(index, new, prints, workers),
    ]
    if old := [each for each in prints if each.compared]:
        photos = map(index.photos.get, index.prints.described_after(serial))
        parts = [part for photo in photos if (part := matching.photo_part(index, photo))]
        matches += matching.match_with_prints(index, parts, old, workers)
    both_ways = [*matches, *((second, first, kind) for first, second, kind in matches)]
    links = ((one.id, other.content, kind) for one, other, kind in both_ways if one.id)
    with index.transaction():
        index.prints.add_links(links, (part.id for part in new))
        index.set_fact(_COMPARED, str(newest))


def _describe(index: Index, settings: Settings, workers: Workers, progress: Progress) -> None:
    pages = {
        page.analysis.content: (page.path, page.analysis)
        for page in index.prints.undescribed()
        if page.analysis and page.matches_file()
    }
    if not pages:
        return
    prepare_engine(settings.engine, settings.weights)
    progress.stage("Reading prints", len(pages))
    jobs = (
        DescribeJob(path, [Place(*outline) for outline in page.details["prints"]], settings.engine)
        for path, page in pages.values()
    )
    for (_, page), (_, judged) in zip(
        pages.values(), workers.map(DescribeJob.run, jobs), strict=True
    ):
        if not isinstance(judged, PhotoError):
            described = ((place, descriptor) for place, descriptor, _ in judged)
            index.prints.store(page.content, page.versions, model_name(settings.engine), described)
        progress.advance()
