"""The life of the review server: a loopback socket, a thread for each request, and its end."""

import os
import socket
import threading
import time
from contextlib import ExitStack
from typing import Any, Self

from werkzeug.serving import WSGIRequestHandler, make_server

from upkin.core.errors import UpkinError
from upkin.review import tickets
from upkin.review.address import LOOPBACK, Address, publish, published, sole_server, withdraw
from upkin.review.app import create_app
from upkin.review.guard import Guard
from upkin.review.services import start_services

_TICK = 0.25


class ReviewServer:
    """Serves from entering until leaving. Port 0 takes any that is free."""

    def __init__(self, port: int = 0) -> None:
        self._port = port

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.enter_context(sole_server())
            listener = stack.enter_context(_listen(self._port))
            self.address = Address.new(listener.getsockname()[1])
            self._services = stack.enter_context(start_services())
            # A mistake in the settings, or an unusable index, is told now and not by every page.
            self._services.library.settings()
            self._services.library.counts()
            self._guard = Guard(create_app(self._services), self.address)
            # Given a socket, Werkzeug neither looks its name up nor exits when the port is taken.
            server = make_server(
                *(LOOPBACK, self.address.port, self._guard),
                threaded=True,
                request_handler=_QuietHandler,
                fd=listener.fileno(),
            )
            threading.Thread(target=server.serve_forever, args=(_TICK,), daemon=True).start()
            stack.callback(server.shutdown)
            publish(self.address)
            self._resources = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def wait(self, idle_limit: float = float("inf")) -> None:
        """Return when `stop_review` asks, or when no page has been open for so many seconds."""
        while published():
            busy = tickets.any_waiting() or self._services.jobs.running
            if not busy and self._guard.idle() > idle_limit:
                # Whoever found the address before this has issued their ticket by now.
                withdraw()
                if not tickets.any_waiting():
                    return
                publish(self.address)
            time.sleep(_TICK)


class _QuietHandler(WSGIRequestHandler):
    timeout = 120

    def log(self, type: str, message: str, *args: Any) -> None:
        """Every line of the usual log would hold the token."""


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise UpkinError(
            f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}. "
            "Give another --port, or none to take a free one."
        ) from error
