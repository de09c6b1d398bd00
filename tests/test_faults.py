"""A few of the kills that `python -m tools.faults` makes by the thousand."""

import subprocess
import sys

import pytest

from tools.faults.scenarios import SCENARIOS
from tools.options import CHECKOUT


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork and SIGKILL")
def test_a_killed_command_is_finished_by_the_next():
    kills = 4 * len(SCENARIOS)
    command = [sys.executable, "-m", "tools.faults", "--points", str(kills), "--moves", "2"]
    done = subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert f"| {kills} | 0 |" in done.stdout.split("In all")[1]
