"""Measure speed and memory as ratios to peers. Run it on an otherwise idle machine."""

import compileall

from tools.options import CHECKOUT, run_sections

if __name__ == "__main__":
    compileall.compile_dir(CHECKOUT / "plugin", quiet=1)  # as an installer does
    run_sections(
        "tools.benchmark",
        (
            "scan",
            "commands",
            "menus",
            "rescan",
            "backup",
            "watch",
            "turns",
            "scale",
            "query",
            "split",
            "review",
            "series",
            "decoding",
            "tidy",
        ),
        __doc__,
    )
