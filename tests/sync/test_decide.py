"""Decisions on a photo that darktable owns, which it carries out only when it next runs."""

import pytest

from tests.album import RIGHT
from tests.hosts.darktable.stand_in import ANTICLOCKWISE, CLOCKWISE, StandIn
from upkin.core.orientation import Orientation
from upkin.core.settings import load_settings
from upkin.hosts.darktable import mailbox
from upkin.library.storage import open_storage
from upkin.sync.decide import Decider
from upkin.sync.embed import heading_for
from upkin.sync.rules import Ask


class Owned:
    def __init__(self, album):
        self.darktable = StandIn()
        self.path = album.add("a.jpg", 1, 90)
        self.image = self.darktable.add(self.path)
        self.run()

    def decide(self, choice):
        """The host that is waited for, and how it is going to show the photo."""
        with open_storage() as library, Decider(library, load_settings()) as decider:
            [record] = decider.decide_all([(library.index.photos.at(self.path), choice)])
            return record.pending, heading_for(library, library.index.photos.at(self.path))

    def run(self):
        self.darktable.run("refresh")
        return self.darktable.flips(self.image), self.darktable.tags(self.image)


@pytest.fixture
def owned(album, monkeypatch):
    monkeypatch.setattr("os.nice", lambda increment: 0, raising=False)
    yield Owned(album)
    assert album.sidecars() == []


def test_a_turn_and_its_undo_reach_the_host(owned):
    assert owned.decide(Orientation.TURN_90) == ("darktable", Orientation.TURN_90)
    assert mailbox.flag().exists()
    assert owned.run() == ([CLOCKWISE], set())
    assert owned.decide(Ask.REOPEN) == ("darktable", Orientation.NORMAL)
    flips, tags = owned.run()
    assert (flips[-1] != CLOCKWISE, tags) == (True, {RIGHT})


def test_the_last_of_several_waiting_choices_counts(owned):
    owned.decide(Orientation.TURN_90)
    assert owned.decide(Orientation.TURN_270) == ("darktable", Orientation.TURN_270)
    assert owned.run() == ([ANTICLOCKWISE], set())


def test_accepting_again_calls_a_waiting_undo_off(owned):
    owned.decide(Orientation.TURN_90)
    owned.run()
    owned.decide(Ask.REOPEN)
    assert owned.decide(Orientation.TURN_90) == (None, Orientation.TURN_90)
    assert owned.run() == ([CLOCKWISE], set())


def test_turning_back_calls_a_waiting_turn_off(owned):
    owned.decide(Orientation.TURN_90)
    assert owned.decide(Orientation.NORMAL)[1] == Orientation.NORMAL
    flips, tags = owned.run()
    assert (CLOCKWISE in flips, tags) == (False, set())
