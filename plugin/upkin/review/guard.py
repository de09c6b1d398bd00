"""What every request passes before the application sees it.

The token is the first part of every path. A cookie would not do: a browser sends it to every
port of 127.0.0.1, and so to any other user's server there.
"""

import contextlib
import hmac
import os
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug import Request, Response

from upkin.review import tickets
from upkin.review.address import LOOPBACK, Address

TICKET = "upkin.ticket"
"""The key under which a redeemed ticket reaches the application's `/open`."""

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_REFUSAL = (
    "This address does not open Upkin's review page, or no longer does.\n"
    "Run `upkin review`, or choose the entry in your gallery's menu again.\n"
)


class Guard:
    def __init__(self, app: WSGIApplication, address: Address) -> None:
        self._app = app
        self._address = address
        names = (LOOPBACK, "localhost")
        self._hosts = {f"{name}:{address.port}".removesuffix(":80") for name in names}
        self._last_admitted = time.monotonic()

    def idle(self) -> float:
        """Seconds since the last request that was let in. An open page keeps asking."""
        return time.monotonic() - self._last_admitted

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        request = Request(environ, populate_request=False, shallow=True)
        if self._comes_from_our_page(request) and self._has_key(environ):
            self._last_admitted = time.monotonic()
            response = Response.from_app(self._app, environ)
        else:
            response = Response(_REFUSAL, 403, mimetype="text/plain")
        response.headers.update(_HEADERS)
        # No thumbnail or file name is to outlive `upkin purge` in a browser's cache.
        response.headers.setdefault("Cache-Control", "no-store")
        return response(environ, start_response)

    def _comes_from_our_page(self, request: Request) -> bool:
        host = request.headers.get("Host")
        if host not in self._hosts:  # another site's name, rebound to this computer
            return False
        if request.origin is None and request.method in ("GET", "HEAD"):
            return True
        return request.origin == f"http://{host}"

    def _has_key(self, environ: WSGIEnvironment) -> bool:
        """Whether the path has the token or a ticket. If so, it is made the application's own."""
        first, _, rest = environ["PATH_INFO"].removeprefix("/").partition("/")
        if first == "open" and _is_own_connection(environ) and (ticket := tickets.redeem(rest)):
            environ[TICKET], rest = ticket, "open"
        elif not hmac.compare_digest(first.encode(), self._address.token.encode()):
            return False
        environ["SCRIPT_NAME"], environ["PATH_INFO"] = f"/{self._address.token}", f"/{rest}"
        return True


def _is_own_connection(environ: WSGIEnvironment) -> bool:
    """False for another user, who could read a ticket in the process list and be first with it.

    Only Linux shows it there: macOS and Windows hand a browser its address privately.
    """
    if sys.platform != "linux":
        return True
    ports = [int(environ[key]) for key in ("REMOTE_PORT", "SERVER_PORT")]
    return _connection_owners(ports) <= {0, os.geteuid()}


def _connection_owners(ports: list[int]) -> set[int]:
    owners = set()
    for table in ("tcp", "tcp6"):
        with contextlib.suppress(OSError):
            for line in Path("/proc/net", table).read_text().splitlines()[1:]:
                columns = line.split()
                if [int(end.rpartition(":")[2], 16) for end in columns[1:3]] == ports:
                    owners.add(int(columns[7]))
    return owners
