"""The program of a worker: read a function and a job, answer with the result, until input ends."""

import gc
import os
import pickle
import signal
import sys

from upkin.core.errors import UnreachableError, UpkinError


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(50_000)  # or it would go through the libraries again and again as they load
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a decoder prints must not land among the answers
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        try:
            function, job = pickle.load(sys.stdin.buffer)
            result = function(job)
        except UpkinError as error:
            result = error
        except ImportError as error:
            result = UpkinError(f"Upkin's installation is broken: {error}. Install it again.")
        except Exception as error:
            result = UnreachableError(f"unexpected {type(error).__name__}: {error}")
        answers.write(pickle.dumps(result))
        answers.flush()


if __name__ == "__main__":
    serve()
