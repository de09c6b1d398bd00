"""Commands in messages, written so that they can be pasted into the user's shell."""

import os
import re
import shlex
import sys


def command_line(*words: object) -> str:
    quote = _for_windows if sys.platform == "win32" else shlex.quote
    return " ".join(quote(str(word)) for word in words)


def _for_windows(word: str) -> str:
    if re.fullmatch(r"[\w.:\\/-]+", word):
        return word
    # cmd.exe knows only double quotes, in which PowerShell expands. Only cmd.exe sets PROMPT.
    if "PROMPT" not in os.environ and re.search("[$`]", word):
        return "'" + re.sub("['‘’]", r"\g<0>\g<0>", word) + "'"
    return '"' + word.replace("%", '"%"' if "PROMPT" in os.environ else "%") + '"'
