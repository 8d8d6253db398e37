"""Calls a submission's function. docs/functions.md describes what it reads and writes."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

MAX_DEPTH = 16
ESCAPES = {code: f"\\u{code:04x}" for code in [*range(32), ord('"'), ord("\\")]}


def read(token: bytes, rest: "Iterator[bytes]") -> object:
    tag, text = token[:1], token[1:]
    if tag == b"i":
        return int(text)
    if tag == b"r":
        return float(text)
    if tag == b"b":
        return text == b"1"
    if tag == b"s":
        return bytes.fromhex(text.decode()).decode()
    if tag == b"l":
        return [read(next(rest), rest) for _ in range(int(text))]
    if tag == b"m":
        return {read(next(rest), rest): read(next(rest), rest) for _ in range(int(text))}
    return None


def write(value: object, depth: int) -> str:
    if value is None:
        return "null"
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int):
        return int.__repr__(value)
    if isinstance(value, float):
        return float.__repr__(value)
    if isinstance(value, str):
        return '"' + str.translate(value, ESCAPES) + '"'
    if depth > MAX_DEPTH:
        return "..."
    if isinstance(value, (list, tuple)):
        return "[" + ", ".join([write(item, depth + 1) for item in value]) + "]"
    if isinstance(value, dict):
        entries = [f"{write(key, depth + 1)}: {write(item, depth + 1)}" for key, item in value.items()]
        return "{" + ", ".join(entries) + "}"
    if type(value).__module__ == "numpy" and hasattr(value, "tolist"):
        return write(value.tolist(), depth + 1)
    return f"<{type(value).__name__}>"


def find(module: object, name: str) -> "Any":
    if hasattr(module, name):
        return getattr(module, name)
    for owner in list(vars(module).values()):
        if isinstance(owner, type) and name in vars(owner):
            return getattr(owner(), name)
    return None


def run(name: str, declaration: str) -> None:
    tokens = iter(sys.stdin.buffer.read().split())
    arguments = [read(token, tokens) for token in tokens]
    del tokens

    with open("tribunal-result.json", "w", encoding="utf-8", errors="surrogatepass") as result:
        was_loaded = False
        try:
            function = find(__import__("solution"), name)
            if not callable(function):
                sys.exit(f"NameError: there is no function {name}; define `{declaration}`")
            was_loaded = True
            value = function(*arguments)
        except Exception as error:  # noqa: BLE001
            # The first frame is this one, which the student never saw.
            frames = error.__traceback__ and error.__traceback__.tb_next
            if was_loaded and frames is None and isinstance(error, TypeError):
                sys.exit(f"TypeError: {name} has the wrong signature; make it `{declaration}`")
            sys.__excepthook__(type(error), error.with_traceback(frames), frames)
            sys.exit(1)
        del arguments
        result.write(write(value, 0))
