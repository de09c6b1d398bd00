import numpy as np
import pytest

from upkin.core.orientation import TURNS
from upkin.orientation.cascade import Rules, View, deliberate
from upkin.orientation.hierarchy import combine_stages
from upkin.orientation.provenance import Source

RULES = Rules(sharpness=[1, 1, 1, 1], enough=[0.97] * 3, sure_upright=0.9, sure_turn=0.95)
UPRIGHT = np.array([[1, 1], [0, 0]])


def ask(turn, certainty, source=Source.UNKNOWN):
    """Deliberate on a picture whose top row is bright. Also gives the views that were shown."""
    shown, asked = np.rot90(UPRIGHT, turn // 90), []

    def look(view):
        asked.append(view)
        seen = view.orientation.apply(shown)
        right = np.array([np.rot90(seen, -quarters)[0].all() for quarters in range(4)])
        return np.log(np.where(right, certainty, (1 - certainty) / 3))

    def vote(view):
        asked.extend(view.in_every_turn())
        return look(view)

    return deliberate(look, vote, RULES, source), asked


def test_the_stages_multiply_down_the_tree():
    sideways, upside_down, left = probabilities = np.array([0.2, 0.3, 0.9])
    level = 1 - sideways
    expected = [
        level * (1 - upside_down),
        sideways * (1 - left),
        level * upside_down,
        sideways * left,
    ]
    log_odds = np.log(probabilities / (1 - probabilities))
    np.testing.assert_allclose(np.exp(combine_stages(log_odds)), expected)


def test_a_plainly_upright_photo_costs_one_look():
    assert ask(0, 0.99)[1] == [View(0)]


@pytest.mark.parametrize("turn", TURNS[1:])
def test_a_turn_always_takes_a_second_look_at_the_turned_photo(turn):
    opinions, asked = ask(turn, 0.999999)
    assert asked == [View(0), View(turn)]
    assert TURNS[opinions[-1].argmax()] == turn


@pytest.mark.parametrize("turn", TURNS)
def test_in_doubt_all_eight_views_vote_and_agree(turn):
    opinions, asked = ask(turn, 0.7)
    assert len({view.orientation for view in asked}) == 8
    assert [odds[TURNS.index(turn)] for odds in opinions] == pytest.approx([0.7] * 4)


@pytest.mark.parametrize("view", [View(0), View(90), View(0, fine=True), View(270, fine=True)])
def test_a_vote_goes_round_clockwise_even_in_a_mirror(view):
    picture = np.arange(4).reshape(2, 2)
    for quarters, turned in enumerate(view.in_every_turn()):
        expected = np.rot90(view.orientation.apply(picture), -quarters)
        assert np.array_equal(turned.orientation.apply(picture), expected)


def test_a_camera_file_that_looks_fairly_upright_costs_one_look_and_a_scan_more():
    assert len(ask(0, 0.75, Source.CAMERA)[0]) == 1
    assert len(ask(0, 0.75, Source.SCANNER)[0]) == 4


@pytest.mark.parametrize("source", [Source.LEVELLED, Source.CAMERA])
def test_no_source_excuses_a_photo_that_looks_turned(source):
    assert len(ask(90, 0.6, source)[0]) == 3


def test_two_looks_that_settle_a_quarter_turn_do_not_settle_a_half_turn():
    assert [len(ask(turn, 0.998)[0]) for turn in (90, 180)] == [2, 4]
