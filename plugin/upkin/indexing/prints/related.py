"""For `similar`: the pages that hold a print of a photo, and the photos of a page's prints."""

from collections.abc import Iterable
from pathlib import Path

from upkin.core.workers import Workers
from upkin.indexing.analyses import model_name
from upkin.library.index import Index
from upkin.library.photo import Analysis
from upkin.library.prints import Place
from upkin.linking.related import Related
from upkin.similarity.link import COPY


def through_prints(index: Index, photo: Analysis) -> Related:
    """For an indexed photo."""
    own = (index.prints.links_of(each.id) for each in index.prints.on_page(photo.content))
    links = [link for links in own for link in links.items()]
    return _related(index, [*links, *index.prints.pages_with(photo.content)])


def through_prints_of_file(
    index: Index, path: Path, photo: Analysis, descriptor: bytes, engine: str, workers: Workers
) -> Related:
    """For a file that is not indexed. Stores nothing."""
    from upkin.indexing.prints import (
        matching,  # The usual query, of an indexed photo, needs none of it.
    )
    from upkin.indexing.prints.jobs import DescribeJob, Part

    size = photo.width, photo.height
    matches: list[matching.Match] = []
    parts = [Part(path, photo.content, model_name(engine), descriptor, photo.described, size)]
    if photo.is_page:
        job = DescribeJob(path, [Place(*each) for each in photo.details["prints"]], engine)
        ((_, judged),) = workers.map(DescribeJob.run, [job])
        if isinstance(judged, Exception):
            raise judged
        page = parts[0]._replace(orientation=photo.embedded)
        parts = [page._replace(place=each.place, descriptor=each.descriptor) for each in judged]
        matches += matching.match_with_photos(index, parts, workers)
    matches += matching.match_with_prints(index, parts, index.prints.all(), workers)
    return _related(index, ((other.content, kind) for _, other, kind in matches))


def _related(index: Index, links: Iterable[tuple[bytes, str]]) -> Related:
    related: Related = {}
    for content, kind in sorted(links, key=lambda link: link[1] == COPY):
        for photo in index.photos.with_content(content):
            words = (
                "on a page" if photo.analysis and photo.analysis.is_page else "one of its prints"
            )
            related[photo.id] = kind, (words,) if kind == COPY else ()
    return related
