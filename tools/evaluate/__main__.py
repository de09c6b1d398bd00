"""Measure how right Upkin is, and print the tables of the docs."""

from tools.options import run_sections

if __name__ == "__main__":
    run_sections(
        "tools.evaluate",
        (
            "orientation",
            "rolls",
            "pages",
            "lyu",
            "ablation",
            "retrieval",
            "links",
            "prints",
            "keepers",
        ),
        __doc__,
    )
