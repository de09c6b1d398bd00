from tests.hosts.account import NOTIFIER
from tests.systems import WINDOWS
from upkin.hosts.notify import notify


def test_a_file_name_stays_text(account):
    assert notify("-x <b>&\\n\udcff")
    told = "-x <b>&\\n?" if WINDOWS else "--app-name=Upkin -- Upkin -x &lt;b&gt;&amp;\\\\n?"
    assert account.calls(NOTIFIER) == [told]


def test_a_desktop_that_takes_none_is_no_error(account):
    account.stand_in(NOTIFIER, "exit 1")
    assert not notify("Anything")
