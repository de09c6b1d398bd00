"""Having the workers settle pairs of indexed photos, and storing the links."""

from collections.abc import Iterable
from typing import NamedTuple

from upkin.errors import PhotoError
from upkin.library.index import Index
from upkin.library.photo import IndexedPhoto
from upkin.pipeline.forms import content_of
from upkin.pipeline.suspect import Question, Suspect, answer
from upkin.pipeline.workers import Workers
from upkin.similarity.descriptor import landmarks_of
from upkin.similarity.link import Link


class Finding(NamedTuple):
    first: IndexedPhoto
    second: IndexedPhoto
    suspect: bool
    twins: bool
    otherwise: Link | None


def suspect_of(index: Index, photo: IndexedPhoto) -> Suspect:
    descriptor = index.photos.descriptor(photo.id)
    assert photo.analysis and descriptor
    return Suspect(photo.path, photo.size, photo.mtime, photo.analysis, landmarks_of(descriptor))


def ask(index: Index, findings: Iterable[Finding], workers: Workers) -> None:
    """Store a link for each pair that has one, all in one transaction at the end."""
    links, opened = [], []
    for finding in findings:
        if finding.suspect:
            opened.append(finding)
        elif finding.otherwise:
            links.append((content_of(finding.first), content_of(finding.second), finding.otherwise))
    questions = (
        Question(suspect_of(index, first), suspect_of(index, second), twins, otherwise)
        for first, second, _, twins, otherwise in opened
    )
    out_of_reach = []
    for finding, (question, link) in zip(opened, workers.map(answer, questions), strict=True):
        if isinstance(link, PhotoError):
            sides = {finding.first.id: question.first, finding.second.id: question.second}
            out_of_reach += [photo for photo, side in sides.items() if not side.is_as_analysed()]
        elif link:
            links.append((content_of(finding.first), content_of(finding.second), link))
    with index.transaction():
        index.links.add(links)
        index.links.postpone(out_of_reach)
