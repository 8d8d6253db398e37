"""Runs a checker that was written for DMOJ, and reports in testlib's protocol.

Arguments: INPUT OUTPUT ANSWER NAME SETTINGS [POINTS]. NAME is one of DMOJ's own checkers, or else the
checker is dmoj_checker.py, beside this file.
"""

from __future__ import annotations

import importlib
import json
import sys
import types
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any


class CheckerResult:
    def __init__(
        self, passed: bool, points: float, feedback: str | None = None, extended_feedback: str | None = None
    ) -> None:
        self.passed, self.points = passed, points
        self.feedback = feedback or extended_feedback or ""


def as_bytes(text: str | bytes) -> bytes:
    return text.encode() if isinstance(text, str) else text


def as_text(data: str | bytes, errors: str = "strict") -> str:
    return data if isinstance(data, str) else data.decode(errors=errors)


def filled_lines(data: bytes) -> list[bytes]:
    return [line for line in data.splitlines() if line]


def same_letters(output: bytes, answer: bytes, **_: Any) -> bool:
    return Counter(b"".join(output.lower().split())) == Counter(b"".join(answer.lower().split()))


def same_tokens(output: bytes, answer: bytes, **_: Any) -> bool:
    return Counter(output.split()) == Counter(answer.split())


def same_trimmed_lines(output: bytes, answer: bytes, filter_new_line: bool = False, **_: Any) -> bool:
    def lines(data: bytes) -> list[bytes]:
        every = data.replace(b"\r", b"\n").split(b"\n")
        return [line.rstrip() for line in every if line or not filter_new_line]

    return lines(output) == lines(answer)


def share_of_lines(output: bytes, answer: bytes, point_value: float, **_: Any) -> CheckerResult | bool:
    got, wanted = filled_lines(output), filled_lines(answer)
    if len(got) > len(wanted) or not wanted:
        return got == wanted

    right = sum(one.strip() == other.strip() for one, other in zip(got, wanted))
    return CheckerResult(right == len(wanted), point_value * right / len(wanted))


def weighted_lines(output: bytes, answer: bytes, point_value: float, **settings: Any) -> CheckerResult | bool:
    got, wanted = filled_lines(output), filled_lines(answer)
    weights = settings.get("point_distribution", [1])
    if len(weights) != len(wanted):
        raise ValueError("point_distribution needs a weight for each line of the answer")
    if settings.get("filler_lines_required", True) and len(got) != len(wanted):
        return False

    earned = sum(weight for one, other, weight in zip(got, wanted, weights) if one == other)
    return CheckerResult(earned > 0, point_value * earned / sum(weights))


BUILT_IN: dict[str, Callable[..., CheckerResult | bool]] = {
    "easy": same_letters,
    "rstripped": same_trimmed_lines,
    "sorted": same_tokens,
    "unordered": same_tokens,
    "linecount": share_of_lines,
    "linematches": weighted_lines,
}


def own_checker() -> Any:
    """The problem's `check`, which finds the parts of DMOJ that it may import."""
    parts: dict[str, dict[str, object]] = {
        "dmoj": {},
        "dmoj.utils": {},
        "dmoj.result": {"CheckerResult": CheckerResult},
        "dmoj.utils.unicode": {"utf8bytes": as_bytes, "utf8text": as_text},
    }
    for name, members in parts.items():
        sys.modules[name] = types.ModuleType(name)
        vars(sys.modules[name]).update(members)
    return importlib.import_module("dmoj_checker").check


def main() -> int:
    given, output, answer = (Path(name).read_bytes() for name in sys.argv[1:4])
    name, settings = sys.argv[4], json.loads(sys.argv[5])
    most = float(sys.argv[6]) if len(sys.argv) > 6 else 1.0

    check = BUILT_IN.get(name) or own_checker()
    try:
        result = check(output, answer, judge_input=given, point_value=most, binary_data=False, **settings)
    except UnicodeDecodeError:
        result = CheckerResult(False, 0, "the output is not UTF-8")
    if not isinstance(result, CheckerResult):
        return 0 if result else 1

    share = result.points / most
    if share == 0 or (share == 1 and result.passed):
        print(result.feedback, file=sys.stderr)
        return 0 if share else 1
    print("points", share, " ".join(result.feedback.split()), file=sys.stderr)
    return 7


if __name__ == "__main__":
    sys.exit(main())
