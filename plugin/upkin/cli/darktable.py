"""The hidden command that darktable's script runs."""

from pathlib import Path


def darktable(ask: Path) -> None:
    """Answer the request that Upkin's script in darktable has written to a file."""
    from upkin.pipeline.darktable.answer import answer

    answer(ask)
