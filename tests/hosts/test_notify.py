from upkin.hosts.notify import notify


def test_a_file_name_stays_text(account):
    assert notify("-x <b>&\\n\udcff")
    assert account.calls("notify-send") == ["--app-name=Upkin -- Upkin -x &lt;b&gt;&amp;\\\\n?"]


def test_a_desktop_that_takes_none_is_no_error(account):
    account.stand_in("notify-send", "exit 1")
    assert not notify("Anything")
