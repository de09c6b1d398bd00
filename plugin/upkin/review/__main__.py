"""The server that `open_review` leaves in the background."""

import contextlib
import signal
import sys

from upkin.core.errors import UpkinError
from upkin.review.server import ReviewServer

_IDLE_LIMIT = 600.0

if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with contextlib.suppress(KeyboardInterrupt), ReviewServer() as server:
            server.wait(_IDLE_LIMIT)
    except UpkinError as error:
        sys.exit(str(error))
