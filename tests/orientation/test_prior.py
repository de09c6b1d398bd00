import numpy as np
import pytest

from upkin.core.orientation import TURNS, Orientation
from upkin.metadata.origin import Origin
from upkin.orientation.prior import conclude, conclude_together
from upkin.orientation.provenance import Source, provenance_of
from upkin.orientation.verdict import Evidence


def seen(*odds, source=Source.UNKNOWN, device=""):
    logs = np.log(np.array(odds) / sum(odds))
    return Evidence(tuple(logs.tolist()), source, 0.8, 0.974, device)


def plainly(turn, **origin):
    return seen(*(3000 if each == turn else 1 for each in TURNS), **origin)


def tag(verdict):
    return verdict.turn and (verdict.turn if verdict.sure else "check")


ROLL = [plainly(0)] * 40
BOX = [plainly(turn) for turn in (0, 90, 0, 180, 0, 270)] * 7


def last(*evidence, decided=()):
    return tag(conclude_together(evidence, decided)[-1])


def test_a_ceiling_is_left_alone_on_a_roll_and_turned_in_a_box_of_scans():
    ceiling = seen(1, 0.1, 45, 0.1)
    assert [last(*ROLL, ceiling), last(*BOX, ceiling)] == [0, 180]


def test_weak_evidence_earns_a_check_only_where_turns_are_common():
    doubtful = seen(1, 4, 0.2, 0.2)
    assert [last(*ROLL, doubtful), last(*BOX, doubtful)] == [0, "check"]


@pytest.mark.parametrize("turn", TURNS[1:])
def test_good_evidence_turns_a_photo_among_thousands_of_upright_ones(turn):
    assert last(*ROLL * 100, plainly(turn)) == turn


def test_a_folder_of_turned_photos_is_no_evidence_against_an_upright_one():
    assert last(*[plainly(90)] * 200, seen(1, 1, 1, 1)) == 0
    assert last(*[plainly(90)] * 200, seen(1, 10, 1, 1)) == "check"


def test_the_folder_chooses_between_left_and_right():
    sideways = seen(1, 300, 1, 300)
    for turn in (90, 270):
        assert conclude_together([plainly(turn)] * 60 + [sideways])[-1].turn == turn


def test_one_photo_does_not_vouch_for_itself():
    alone = seen(1, 0.1, 150, 0.1)
    assert conclude_together([alone]) == [conclude(alone)]


def test_the_users_decisions_count_as_labels():
    alike = [seen(1, 9, 0.1, 0.1)] * 31
    assert last(*alike) == "check"
    assert last(*alike, decided=[0] * 30 + [None]) == 0


def test_a_scanner_teaches_nothing_about_the_camera_beside_it():
    def lot(folder, device):
        return [each._replace(device=device) for each in folder]

    doubtful = seen(1, 4, 0.2, 0.2)
    mixed = lot(ROLL, "phone") + lot(BOX, "copy stand")
    assert [last(*mixed, *lot([doubtful], d)) for d in ("phone", "copy stand")] == [0, "check"]


def test_a_drawing_is_taken_as_upright_but_not_surely_so():
    verdict = conclude(seen(2, 0.1, 98, 0.1, source=Source.DRAWING))
    assert (verdict.turn, verdict.sure) == (0, False)


def test_the_first_stage_answers_when_the_second_cannot():
    verdict = conclude(seen(1, 5000, 1, 4900))
    assert tag(verdict) == "check" and verdict.sideways > 0.99


def made_up_folder(seed, count=120):
    random = np.random.default_rng(seed)
    truth = random.choice(4, count, p=random.dirichlet([12, 2, 0.5, 2]))
    logs = 2 * (random.normal(size=(count, 4)) + 3.3 * np.eye(4)[truth])
    return [seen(*row) for row in np.exp(logs)]


@pytest.mark.parametrize("seed", range(5))
def test_verdicts_do_not_depend_on_the_order(seed):
    folder = made_up_folder(seed)
    assert conclude_together(folder[::-1])[::-1] == conclude_together(folder)


@pytest.mark.parametrize("seed", range(3))
def test_hardly_a_tag_comes_back_while_a_folder_fills(seed):
    folder, history = made_up_folder(seed), [[] for _ in range(120)]
    for count in range(1, len(folder) + 1):
        for tags, verdict in zip(history, conclude_together(folder[:count]), strict=False):
            tags += [tag(verdict)] * (tags[-1:] != [tag(verdict)])
    assert sum(len(tags) > len(set(tags)) for tags in history) <= len(folder) / 40


def test_evidence_survives_being_stored():
    evidence = seen(1, 2, 3, 4, device='a "b"')._replace(shown=Orientation.MIRROR_90)
    assert Evidence.unpack(evidence.pack()) == evidence


OLD, NEW = Origin("Canon", "EOS D30", year=2001), Origin("Apple", "iPhone 12", year=2021)
LYING, STANDING = (400, 300), (300, 400)


@pytest.mark.parametrize(
    ("origin", "size", "field", "source"),
    [
        (Origin(), LYING, 1, Source.UNKNOWN),
        (OLD, LYING, 1, Source.CAMERA),
        (OLD, LYING, 6, Source.LEVELLED),
        (OLD, STANDING, 1, Source.LEVELLED),
        (OLD, STANDING, 6, Source.UNKNOWN),
        (NEW, LYING, 1, Source.LEVELLED),
        (Origin("EPSON", "Perfection V600", year=2021), STANDING, 1, Source.SCANNER),
        (Origin(software="VueScan 9"), LYING, 1, Source.SCANNER),
        (Origin("Acme", scanned=True), LYING, 1, Source.SCANNER),
    ],
)
def test_a_file_tells_its_source(origin, size, field, source):
    assert provenance_of(origin, size, Orientation(field), Orientation(field)).source == source
