"""Measure speed and memory as ratios to peers. Run it on an otherwise idle machine."""

from tools.options import run_sections

if __name__ == "__main__":
    run_sections(
        "tools.benchmark",
        (
            "scan",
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
