"""Checks that every dependency has a wheel, on each system and Python that the README names.

python -m tools.wheels
"""

import os
import subprocess
import sys

from tools.options import CHECKOUT

PYTHONS = ("3.11", "3.12", "3.13", "3.14")
SYSTEMS = {
    "x86_64-pc-windows-msvc": PYTHONS,
    "aarch64-apple-darwin": PYTHONS,
    "x86_64-apple-darwin": PYTHONS[:-1],  # onnxruntime has left Intel Macs
    "x86_64-manylinux_2_28": PYTHONS,
    "aarch64-manylinux_2_28": PYTHONS,
}


def resolves(system: str, python: str) -> bool:
    command = [sys.executable, "-m", "uv", "pip", "compile", "-q", "--only-binary", ":all:"]
    command += ["--python-platform", system, "--python-version", python, "pyproject.toml"]
    variables = os.environ | {"MACOSX_DEPLOYMENT_TARGET": "14.0"}
    done = subprocess.run(command, cwd=CHECKOUT, env=variables, stdout=subprocess.DEVNULL)
    print(f"{system:<24} Python {python}: {'missing' if done.returncode else 'wheels'}")
    return not done.returncode


if __name__ == "__main__":
    found = [resolves(system, python) for system, pythons in SYSTEMS.items() for python in pythons]
    sys.exit(not all(found))
