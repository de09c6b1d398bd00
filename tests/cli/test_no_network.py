"""Once the model is there, nothing touches the network. strace sees native libraries too."""

import shutil
import subprocess
import sys

import pytest
from skimage import data

from tests.cli.command import UPKIN, save_turned
from upkin.orientation.engines import prepare_engine

pytestmark = pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")


def internet_calls(log, *command):
    """The sockets for IP that a command and its children open. A name look-up needs one too."""
    trace = ["strace", "--follow-forks", "--seccomp-bpf", "--trace=socket", "--output", log]
    subprocess.run([*trace, *command], check=True, stdout=subprocess.DEVNULL)
    return [line for line in log.read_text().splitlines() if "AF_INET" in line]


def test_the_trace_would_show_a_socket(tmp_path):
    assert internet_calls(tmp_path / "log", sys.executable, "-c", "import socket; socket.socket()")


def test_no_command_opens_a_connection(tmp_path):
    prepare_engine("full")
    photos = tmp_path / "photos"
    save_turned(data.astronaut(), photos / "a.jpg", 90)
    save_turned(data.astronaut(), photos / "b.jpg")
    query = save_turned(data.astronaut(), tmp_path / "query.jpg", 180)
    for arguments in (
        ("scan", photos, "--xmp"),
        ("orient", query),
        ("similar", query),
        ("groups",),
        ("apply", photos),
        ("undo", photos),
        ("reset", photos),
        ("install", "darktable"),
        ("doctor",),
        ("uninstall", "darktable"),
    ):
        assert internet_calls(tmp_path / "log", *UPKIN, *arguments) == [], arguments
    watch = ("timeout", "--preserve-status", "8", *UPKIN, "watch", tmp_path)
    assert internet_calls(tmp_path / "log", *watch) == []
