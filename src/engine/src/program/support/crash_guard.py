"""Ends a checker that crashes with testlib's code for its own failure.

Python would exit with 1, which is testlib's code for a wrong answer.
"""

import os
import sys
from types import TracebackType


def fail(kind: "type[BaseException]", error: BaseException, trace: "TracebackType | None") -> None:
    try:
        sys.__excepthook__(kind, error, trace)
        sys.stderr.flush()
    finally:
        os._exit(3)


sys.excepthook = fail
