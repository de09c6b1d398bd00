"""`upkin review`."""

import contextlib
import signal

import click

from upkin import Library, UpkinError
from upkin.cli.output import say
from upkin.hosts.notify import notify
from upkin.review import tickets
from upkin.review.address import Address, running_address
from upkin.review.launch import open_browser
from upkin.review.server import ReviewServer


@click.command()
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="Default: a free one."
)
@click.option("--no-browser", is_flag=True, help="Only print the page's address.")
@click.option("--background", is_flag=True, help="Return at once; it ends after its last tab.")
def review(port: int, no_browser: bool, background: bool) -> None:
    """Look through turns, copies and similar photos in your browser.

    The page is served to this computer alone, at a secret address, until Ctrl-C.
    """
    if background:
        try:
            Library().review()
        except UpkinError as error:
            notify(str(error))  # a launcher has no terminal
            raise
        return
    if address := running_address():
        if port not in (0, address.port):
            raise UpkinError(
                f"The review page is already served on port {address.port}. Leave --port out to "
                "open it there."
            )
        say("The review page is already being served.")
        _present(address, no_browser)
        return
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt), ReviewServer(port) as server:
        say("The review page is at this private address. Ctrl-C closes it.")
        _present(server.address, no_browser)
        server.wait()


def _present(address: Address, no_browser: bool) -> None:
    print(address.url, flush=True)
    if not no_browser and not open_browser(address, tickets.issue()):
        say("No browser could be started: open the address by hand.")
