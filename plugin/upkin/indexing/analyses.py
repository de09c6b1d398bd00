"""The list of what is worked out for each photo, and the version of each.

Raise a version when that analysis gives other results for the same file. The next scan then redoes
it alone. To add one, write its function and add a line to `DETAILS`. Functions are given by name,
because a scan that finds nothing new must not load them.
"""

from collections.abc import Mapping
from typing import NamedTuple

from upkin.orientation.engines import model_version


class Analyser(NamedTuple):
    name: str
    version: int
    function: str


DETAILS: tuple[Analyser, ...] = (
    Analyser("prints", 1, "upkin.indexing.prints.reading:outline_prints"),
)
"""From a path and its `Photo` to anything that fits in JSON, kept in `Analysis.details`. The result
must follow from the file's bytes, since files with the same bytes share it."""

DESCRIPTOR = (
    Analyser("rihog", 1, "upkin.similarity.descriptor:describe_shape"),
    Analyser("landmarks", 1, "upkin.similarity.landmarks:find_landmarks"),
)
"""From upright pixels to the parts of the descriptor that come before the embedding."""

EMBEDDING_VERSION = 1
"""The engine gives the embedding with its verdict. The verdict's version is a checksum."""

LINKS_VERSION = 2
"""Of the rules by which photos are compared and grouped."""


def model_name(engine: str) -> str:
    """Embeddings compare only with those of the same name. Empty for an engine without any."""
    return f"dinov2-{EMBEDDING_VERSION}" if engine == "full" else ""


def current_versions(engine: str) -> str:
    """As stored with each photo: `name=version`, with spaces between."""
    versions: Mapping[str, object] = {
        "verdict": f"{engine}/{model_version(engine)}",
        "embedding": model_name(engine),
        **{each.name: each.version for each in (*DESCRIPTOR, *DETAILS)},
    }
    return " ".join(f"{name}={version}" for name, version in versions.items())


def outdated(stored: str, current: str) -> set[str]:
    """The names of the analyses whose stored version is not the current one."""
    return {each.partition("=")[0] for each in set(current.split()) - set(stored.split())}
