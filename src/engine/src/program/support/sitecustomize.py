"""Keeps process pools working from Python 3.14, where they start through a named socket.

The sandbox refuses such sockets, so `fork` stays the default, as it was before.
"""

import sys


class ForkByDefault:
    """Sets the default when `multiprocessing` is first imported, since importing it is slow."""

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        context = sys.modules.get("multiprocessing.context")
        default = getattr(context, "_default_context", None)
        if default is not None and name.startswith("multiprocessing."):
            default._default_context = default.get_context("fork")


if sys.version_info >= (3, 14):
    sys.meta_path.insert(0, ForkByDefault())
