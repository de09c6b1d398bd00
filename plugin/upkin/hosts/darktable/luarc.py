"""The file from which darktable loads scripts, a `require` line for each."""

import re


def line_for(module: str) -> str:
    return f'require "{module}"'


def loads(text: str, module: str) -> bool:
    return bool(_pattern(module).search(text))


def with_module(text: str, module: str) -> str:
    """Last, so that a fault of ours cannot keep the user's own scripts from loading."""
    if loads(text, module):
        return text
    ending = "\r\n" if "\r\n" in text else "\n"
    unterminated = text and not text.endswith("\n")
    return (
        f"{text}{ending}{line_for(module)}" if unterminated else f"{text}{line_for(module)}{ending}"
    )


def without_module(text: str, module: str) -> str:
    if text.endswith(f"\n{line_for(module)}"):
        return text.removesuffix(f"\n{line_for(module)}").removesuffix("\r")
    return _pattern(module).sub("", text)


def _pattern(module: str) -> re.Pattern[str]:
    return re.compile(rf"^[ \t]*{re.escape(line_for(module))}[ \t]*(\r?\n|\Z)", re.MULTILINE)
