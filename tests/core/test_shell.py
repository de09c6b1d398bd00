import os
import subprocess
import sys

import pytest

from upkin.core.shell import command_line

NAMES = ["plain", "two words", "Zürich 图", "it's", "a&b", "100%PATH%", "$HOME (1)", "a;b`c"]


@pytest.mark.parametrize("name", NAMES)
def test_a_hint_pasted_into_the_shell_gives_back_the_name(name, monkeypatch):
    monkeypatch.setenv("PROMPT", "$P$G")
    echo = command_line(sys.executable, "-c", "import sys; print(ascii(sys.argv[1]))", name)
    printed = subprocess.check_output(echo, shell=True, text=True, env=os.environ)
    assert printed.strip() == ascii(name)


def test_powershell_gets_single_quotes_where_it_would_expand(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.delenv("PROMPT", raising=False)
    assert (
        command_line("upkin", r"C:\My Photos", "it's $5") == """upkin "C:\\My Photos" 'it''s $5'"""
    )
