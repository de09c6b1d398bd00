"""Having the workers settle pairs of indexed photos, and storing the links."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from upkin.core.errors import PhotoError
from upkin.core.workers import Workers
from upkin.library.index import Index
from upkin.library.photo import IndexedPhoto
from upkin.linking.forms import content_of
from upkin.linking.suspect import Question, Suspect, answer
from upkin.similarity.descriptor import landmarks_of
from upkin.similarity.link import Link


class Finding(NamedTuple):
    """Two photos that are related, or may be."""

    first: int
    second: int
    suspect: bool
    """Whether they may be copies, so that their files must be opened."""
    twins: bool
    otherwise: Link | None
    """Their link unless they prove to be copies."""


def suspect_of(index: Index, photo: IndexedPhoto) -> Suspect:
    descriptor = index.photos.descriptor(photo.id)
    assert photo.analysis and descriptor
    return Suspect(photo.path, photo.size, photo.mtime, photo.analysis, landmarks_of(descriptor))


def ask(index: Index, findings: Iterable[Finding], workers: Workers) -> None:
    """Store a link for each pair that has one, all in one transaction at the end."""
    get = cache(index.photos.get)
    links, opened = [], []
    for finding in findings:
        contents = content_of(get(finding.first)), content_of(get(finding.second))
        if finding.suspect:
            opened.append((finding, contents))
        elif finding.otherwise:
            links.append((*contents, finding.otherwise))
    questions = (
        Question(suspect_of(index, get(first)), suspect_of(index, get(second)), twins, otherwise)
        for (first, second, _, twins, otherwise), _ in opened
    )
    out_of_reach = []
    answers = workers.map(answer, questions)
    for (finding, contents), (question, link) in zip(opened, answers, strict=True):
        if isinstance(link, PhotoError):
            sides = {finding.first: question.first, finding.second: question.second}
            out_of_reach += [photo for photo, side in sides.items() if not side.is_as_analysed()]
        elif link:
            links.append((*contents, link))
    with index.transaction():
        index.links.add(links)
        index.links.postpone(out_of_reach)
