"""Running the real `upkin` command."""

import json
import subprocess
import sys

from PIL import Image

UPKIN = (sys.executable, "-m", "upkin")


def upkin(*arguments, status=0, **options):
    result = subprocess.run(
        [*UPKIN, *arguments], capture_output=True, **{"encoding": "utf-8"} | options
    )
    assert "Traceback" not in result.stderr, result.stderr
    assert result.returncode == status, result.stderr
    return result


def lines(*arguments, **options):
    output = upkin(arguments[0], "--json", *arguments[1:], **options).stdout
    return [json.loads(line) for line in output.splitlines()]


def save_turned(source, path, turn=0, **options):
    """Save an upright photo so that it needs `turn` degrees clockwise."""
    path.parent.mkdir(parents=True, exist_ok=True)
    image = Image.open(source) if not hasattr(source, "shape") else Image.fromarray(source)
    image.convert("RGB").rotate(turn, expand=True).save(path, **{"quality": 92} | options)
    return path
