"""From links between pictures to groups. Nothing is joined through a chain of unknown length.

Every member of a copy group has been compared with the group's best version itself. Every member
of a scene is at most two links from the scene's centre.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice

from upkin.similarity.link import COPY, Difference, Link

Links = Mapping[bytes, Mapping[bytes, Link]]
"""Pictures, by content key, each with its links to others of them."""
Apart = Mapping[bytes, Collection[bytes]]
"""The pictures that the user has called "not the same" as each."""

_REFRAMED = Difference.CROPPED | Difference.BORDERED
_MADE_FROM = Difference.DERIVED | Difference.EDITED
_EDITS = Difference.TONED | Difference.FILTERED | Difference.GREY | Difference.MIRRORED
_ROUNDS = 3
"""How many best versions of one chain of copies are compared with all the rest of it. More would
make a slow time-lapse, whose neighbouring frames all look like copies, cost n² comparisons."""


def missing_comparisons(
    ranked: Sequence[bytes], links: Links, hopeless: Collection[tuple[bytes, bytes]]
) -> Iterator[tuple[bytes, bytes]]:
    """Pairs of a best version and a picture that is so far only a copy of one of its copies.

    `ranked` has the best first. Ask again once these are linked, until nothing is missing.
    """
    for chain in _chains(ranked, links):
        for _ in range(_ROUNDS):
            if len(chain) < 2:
                break
            best, *rest = chain
            missing = [(best, other) for other in rest if other not in links[best]]
            if missing := [pair for pair in missing if pair not in hopeless]:
                yield from missing
                break
            copies = set(_copies_of(best, links))
            chain = [other for other in rest if other not in copies]


def copy_groups(ranked: Sequence[bytes], links: Links, apart: Apart) -> list[list[bytes]]:
    """All pictures, in groups of one or more, each with its best version first."""
    place = {picture: number for number, picture in enumerate(ranked)}
    groups: dict[bytes, list[bytes]] = {}
    left = list(ranked)
    while left:
        heads: dict[bytes, set[bytes]] = {}
        offers = []
        for picture in left:
            if not any(
                other in heads and other not in apart[picture]
                for other in _copies_of(picture, links)
            ):
                heads[picture] = set()
        for head in heads:
            offers += [(head, other) for other in _copies_of(head, links) if other not in heads]
        # A small copy may pass for two frames of a burst. It goes to the one that it fits best.
        offers.sort(key=lambda pair: (-links[pair[0]][pair[1]].strength, *map(place.get, pair)))
        free = set(left).difference(heads)
        for head, picture in offers:
            if picture in free and _may_join(picture, head, heads[head], links, apart):
                heads[head].add(picture)
                free.remove(picture)
        groups |= {head: sorted(rest, key=place.__getitem__) for head, rest in heads.items()}
        left = [picture for picture in left if picture in free]
    return [[head, *rest] for head, rest in groups.items()]


def scene_groups(shots: Sequence[Sequence[bytes]], links: Links, apart: Apart) -> list[list[int]]:
    """Groups of two or more `shots`, by number, the centre first. A shot is a copy group."""
    shot_of = {picture: number for number, shot in enumerate(shots) for picture in shot}
    near: list[dict[int, float]] = [{} for _ in shots]
    barred: list[set[int]] = [set() for _ in shots]
    for picture, shot in shot_of.items():
        barred[shot].update(shot_of[other] for other in apart[picture] if other in shot_of)
        for other, link in links[picture].items():
            if shot_of[other] != shot:
                near[shot][shot_of[other]] = max(link.strength, near[shot].get(shot_of[other], 0))
    free = set(range(len(shots)))
    scenes = []
    for centre in sorted(free, key=lambda shot: (-round(sum(near[shot].values()), 6), shot)):
        if centre not in free:
            continue
        scene, members = [centre], {centre}
        for reached in (slice(0, 1), slice(1, None)):
            ties = [(-tie, other) for shot in scene[reached] for other, tie in near[shot].items()]
            for _, shot in sorted(ties):
                if shot in free and shot not in members and barred[shot].isdisjoint(members):
                    scene.append(shot)
                    members.add(shot)
        if len(scene) > 1:
            scenes.append(scene)
            free -= members
    return scenes


def inherit_ids(former: Sequence[Sequence[tuple[int, bool]]]) -> list[int | None]:
    """Each group's id, or None for a new one, from its members' (last id, whether still held).

    In a merge the oldest id survives. In a split an id stays with most of those who held it.
    """
    claims: dict[int, Counter[int]] = defaultdict(Counter)
    for group, members in enumerate(former):
        for last, held in members:
            claims[last][group] += 1_000_000 if held else 1
    ids: list[int | None] = [None] * len(former)
    for last in sorted(claims):
        unnamed = (group for group, _ in claims[last].most_common() if ids[group] is None)
        for group in islice(unnamed, 1):
            ids[group] = last
    return ids


def _may_join(picture: bytes, head: bytes, members: set[bytes], links: Links, apart: Apart) -> bool:
    if head in apart[picture] or not members.isdisjoint(apart[picture]):
        return False
    if links[head][picture].theirs & _REFRAMED:
        return True
    # Two that show the whole picture, yet are no copies of each other, cannot both be its copies.
    return not any(
        link.kind != COPY and other in members and _conflict(link, links[head], picture, other)
        for other, link in links[picture].items()
    )


def _conflict(link: Link, from_head: Mapping[bytes, Link], first: bytes, second: bytes) -> bool:
    ours, theirs = from_head[first].theirs, from_head[second].theirs
    if (
        theirs & _REFRAMED
        or Difference.RETOUCHED in ours | theirs
        or (ours & _MADE_FROM and theirs & _MADE_FROM)
    ):
        return False
    # An edit changes the noise, so it may pass for another frame than its sibling.
    return not (Difference.OTHER_NOISE in link.theirs and (ours | theirs) & _EDITS)


def _copies_of(picture: bytes, links: Links) -> Iterator[bytes]:
    return (other for other, link in links[picture].items() if link.kind == COPY)


def _chains(ranked: Sequence[bytes], links: Links) -> list[list[bytes]]:
    """The sets that hang together by copy links, each in the order of `ranked`."""
    chain_of: dict[bytes, list[bytes]] = {}
    chains: list[list[bytes]] = []
    for picture in ranked:
        if picture not in chain_of:
            chains.append([])
            chain_of[picture] = chains[-1]
            waiting = [picture]
            while waiting:
                found = [each for each in _copies_of(waiting.pop(), links) if each not in chain_of]
                chain_of |= dict.fromkeys(found, chains[-1])
                waiting += found
        chain_of[picture].append(picture)
    return chains
