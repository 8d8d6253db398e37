"""What both sides of the bridge share: the wire format, stand-ins, and the exchange of messages.

A frame is a length of four bytes, a kind and a body. The sides take turns: whoever waits for a
reply serves the other's requests meanwhile, which is how callbacks nest. A body holds three values:
the payload, the shared containers that changed, and the numbers of those no longer shared.

The tests' side reads what a submission wrote, so decoding builds nothing but the types named in
this file, and whatever is malformed ends the connection.
"""

from __future__ import annotations

import builtins
import os
import struct
import sys
from _thread import RLock
from operator import is_
from types import FunctionType, MethodType, TracebackType

# Importing `typing` would take longer than the rest of the submission's start.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any, NoReturn

MAX_FRAME = 64 << 20
# Data that is nested deeper than this continues by reference.
MAX_DEPTH = 120
# Every message looks for changes in the shared containers, so their total weight is bounded.
SHARED_WEIGHT = 2000
CONTAINER_WEIGHT = 20
TOO_LARGE = " cannot pass between the tests and the submission"

REQUEST, RETURN, RAISE, STDOUT, STDERR = b"?", b"=", b"!", b"1", b"2"
(CONSTANT, INT, BIG_INT, FLOAT, STR, BYTES, TUPLE, INTS, FLOATS, RECORD, CONTAINER, AGAIN, NAMED,
 YOURS, MINE, CLASS, OBJECT) = range(17)  # fmt: skip
CONSTANTS = (None, False, True, Ellipsis, NotImplemented)
CONSTANT_NUMBERS = {id(value): number for number, value in enumerate(CONSTANTS)}
LENGTH = struct.Struct("<I")
TAG_INT = struct.Struct("<Bq")
TAG_FLOAT = struct.Struct("<Bd")

# A stand-in for an instance of a subclass of one of these holds the value itself.
IMMUTABLE = (int, float, complex, str, bytes, tuple, frozenset)
SEQUENCES = {"builtins.list", "builtins.set", "builtins.bytearray", "collections.deque"}
MAPPINGS = {
    "builtins.dict", "collections.Counter", "collections.OrderedDict", "collections.defaultdict",
}  # fmt: skip
# Values that are rebuilt by calling their type with these attributes, which have these types.
RECORDS: dict[str, tuple[str, type]] = {
    "builtins.complex": ("real imag", float),
    "builtins.range": ("start stop step", int),
    "builtins.slice": ("start stop step", object),
    "builtins.frozenset": ("", tuple),
    "decimal.Decimal": ("", str),
    "fractions.Fraction": ("numerator denominator", int),
    "datetime.date": ("year month day", int),
    "datetime.time": ("hour minute second microsecond tzinfo fold", object),
    "datetime.datetime": ("year month day hour minute second microsecond tzinfo fold", object),
    "datetime.timedelta": ("days seconds microseconds", int),
    "datetime.timezone": ("", object),
    "zoneinfo.ZoneInfo": ("key", str),
    "pathlib.PosixPath": ("", str),
    "pathlib.PurePosixPath": ("", str),
    "uuid.UUID": ("hex", str),
    "numpy.ndarray": ("", object),
}
BUILTIN_ERRORS = {
    "builtins." + name: kind
    for name, kind in vars(builtins).items()
    if isinstance(kind, type) and issubclass(kind, BaseException) and "Group" not in name
}
# The classes that cross by name, and so are the same class on both sides.
NAMED_TYPES = {
    *RECORDS, *SEQUENCES, *MAPPINGS,
    *("builtins." + kind.__name__ for kind in (*IMMUTABLE, bool, object)),
    *(name for name, kind in BUILTIN_ERRORS.items() if issubclass(kind, Exception)),
    "json.JSONDecodeError", "queue.Empty", "queue.Full", "statistics.StatisticsError",
    "dataclasses.FrozenInstanceError", "io.UnsupportedOperation", "decimal.InvalidOperation",
    "decimal.DivisionByZero", "struct.error", "re.error", "re.PatternError", "graphlib.CycleError",
}  # fmt: skip


def dunders(names: str) -> frozenset[str]:
    return frozenset(f"__{name}__" for name in names.split())


ORDERINGS = dunders("lt le gt ge")
ARITHMETIC = frozenset(
    f"__{prefix}{name}__"
    for name in ("add", "sub", "mul", "matmul", "truediv", "floordiv", "mod", "divmod", "pow",
                 "lshift", "rshift", "and", "or", "xor")
    for prefix in ("", "r", "i")
)  # fmt: skip
SPECIALS = ORDERINGS | ARITHMETIC | dunders(
    "eq ne hash bool repr str format bytes call len iter next reversed contains getitem setitem "
    "delitem enter exit neg pos abs invert int float complex index round trunc floor ceil"
)  # fmt: skip
# Frameworks probe objects for other names of this form, and must not get a submission's answer.
FORWARDED_DUNDERS = dunders("name qualname doc members slots annotations version author")


class Disconnected(BaseException):
    """The other side ended or broke the protocol. `except Exception` does not hide this."""


def is_dunder(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def expect(value: Any, kind: type) -> Any:
    if kind is not object and type(value) is not kind:
        raise ValueError(f"expected {kind.__name__}")
    return value


def type_name(kind: type) -> str:
    """The name under which a class crosses, or "" if it is not one of the trusted classes."""
    module = str(getattr(kind, "__module__", "")).partition(".")[0].lstrip("_")
    if getattr(sys.modules.get(module), kind.__name__, None) is kind:
        name = f"{module}.{kind.__name__}"
        if name in NAMED_TYPES:
            return name
    return ""


def contents(container: Any) -> tuple[Any, ...]:
    """A shallow copy of a container: its items, or its keys followed by its values."""
    if isinstance(container, dict):
        return (*container, *container.values())
    if type(container) is bytearray:
        return (bytes(container),)
    return tuple(container)


def has_changed(container: Any, before: tuple[Any, ...]) -> bool:
    now = contents(container)
    if type(container) is bytearray:
        return now != before
    # Identity, since equality would run a submission's code, and takes 1 for True.
    return len(now) != len(before) or not all(map(is_, now, before))


def refill(container: Any, items: tuple[Any, ...]) -> None:
    container.clear()
    if isinstance(container, dict):
        half = len(items) // 2
        for key, value in zip(items[:half], items[half:]):
            container[key] = value
    elif type(container) is bytearray:
        container.extend(expect(items[0], bytes))
    elif type(container) is set:
        container.update(items)
    else:
        container.extend(items)


def immutable_value(value: Any) -> Any:
    """The built-in value inside an instance of a subclass, without running the subclass's code."""
    for base in IMMUTABLE:
        if issubclass(type(value), base):
            if base is frozenset:
                return frozenset(frozenset.__iter__(value))
            if base is tuple:
                return tuple(tuple.__iter__(value))
            parts = vars(base)["__getnewargs__"](value)
            return complex(*parts) if base is complex else parts[0]
    return None


def record_fields(name: str, value: Any) -> tuple[Any, ...] | None:
    """What rebuilds one of `RECORDS`, or None if this one has to go by reference."""
    if name == "builtins.frozenset":
        return (tuple(value),)
    if name == "datetime.timezone":
        return tuple(value.__getinitargs__())
    if name == "numpy.ndarray":
        numeric = value.dtype.kind in "biufcSU" and value.dtype.itemsize
        return (value.dtype.str, value.shape, value.tobytes()) if numeric else None
    zone = getattr(value, "tzinfo", None)
    if zone is not None and not type_name(type(zone)):
        return None
    return tuple(getattr(value, field) for field in RECORDS[name][0].split()) or (str(value),)


def defined_specials(kind: type) -> tuple[str, ...]:
    """The special methods that a class has beyond those which its stand-in inherits."""
    found: dict[str, Any] = {}
    for base in reversed(kind.__mro__):
        if base is not object and (base is kind or base not in IMMUTABLE):
            members = vars(base)
            found.update((name, members[name]) for name in SPECIALS.intersection(members))
    return tuple(name for name, method in found.items() if method is not None or name == "__hash__")


def export_key(value: Any) -> object:
    # Each look-up makes a new bound method, and they would otherwise pile up in the table.
    return (id(value.__self__), id(value.__func__)) if type(value) is MethodType else id(value)


class Encoder:
    """Writes one message. The peer's tables take note only once the whole of it can be sent."""

    def __init__(self, peer: Peer) -> None:
        self.peer = peer
        self.out = bytearray()
        self.described: set[int] = set()
        self.containers: dict[int, tuple[int, Any, tuple[Any, ...]]] = {}

    def sized(self, tag: int, data: bytes) -> None:
        self.out += TAG_INT.pack(tag, len(data))
        self.out += data

    def items(self, items: tuple[Any, ...], depth: int) -> None:
        if len(items) > 8:
            kinds = set(map(type, items))
            if kinds == {float}:
                return self.sized(FLOATS, struct.pack(f"<{len(items)}d", *items))
            if kinds == {int} and -(1 << 63) <= min(items) and max(items) < 1 << 63:
                return self.sized(INTS, struct.pack(f"<{len(items)}q", *items))
        self.out += TAG_INT.pack(TUPLE, len(items))
        if len(self.out) > MAX_FRAME:
            self.peer.too_large(f"values of over {MAX_FRAME >> 20} MiB")
        for item in items:
            self.value(item, depth + 1)

    def value(self, value: Any, depth: int = 0) -> None:
        kind = type(value)
        if kind is str:
            self.sized(STR, value.encode("utf-8", "surrogatepass"))
        elif kind is int:
            if -(1 << 63) <= value < 1 << 63:
                self.out += TAG_INT.pack(INT, value)
            else:
                size = value.bit_length() // 8 + 1
                self.sized(BIG_INT, value.to_bytes(size, "little", signed=True))
        elif kind is tuple and depth < MAX_DEPTH:
            self.items(value, depth)
        elif kind is float:
            self.out += TAG_FLOAT.pack(FLOAT, value)
        elif kind is bytes:
            self.sized(BYTES, value)
        elif id(value) in CONSTANT_NUMBERS:
            self.out += TAG_INT.pack(CONSTANT, CONSTANT_NUMBERS[id(value)])
        elif id(value) in self.peer.stand_in_numbers:
            self.out += TAG_INT.pack(YOURS, self.peer.stand_in_numbers[id(value)])
        elif kind is TracebackType:
            self.value(None)
        elif issubclass(kind, type):
            if not self.named(value):
                self.peer.granted.add(self.describe(value))
        elif depth >= MAX_DEPTH or not self.data(value, depth):
            self.reference(value, depth)

    def data(self, value: Any, depth: int) -> bool:
        """Writes a container or a record, and says whether the value is one."""
        kind = type(value)
        name = type_name(kind)
        if name in SEQUENCES or name in MAPPINGS:
            self.container(name, value, depth)
            return True
        if name in RECORDS and depth < MAX_DEPTH - 4:
            fields = record_fields(name, value)
            if fields is not None:
                self.sized(RECORD, name.encode())
                self.items(fields, depth)
            return fields is not None
        if kind.__module__ == "numpy" and issubclass(kind, sys.modules["numpy"].generic):
            item = value.item()
            if type(item) is not kind:
                self.value(item, depth)
                return True
        return False

    def container(self, name: str, value: Any, depth: int) -> None:
        if id(value) in self.containers:
            self.out += TAG_INT.pack(AGAIN, self.containers[id(value)][0])
            return
        number = self.peer.shared_numbers.get(id(value))
        changed = number is None or has_changed(*self.peer.shared[number])
        if number is None:
            number = self.peer.next_container
            self.peer.next_container += 2
        items = contents(value)
        self.containers[id(value)] = (number, value, items)
        self.out += TAG_INT.pack(CONTAINER, number)
        self.value(name)
        self.value(changed)
        self.value(getattr(value, "maxlen", getattr(value, "default_factory", None)), depth + 1)
        self.items(items, depth)

    def named(self, kind: type) -> bool:
        name = self.peer.name_of(kind)
        if name:
            self.sized(NAMED, name.encode())
        return bool(name)

    def is_known(self, number: int) -> bool:
        known = number in self.peer.described or number in self.described
        if known:
            self.out += TAG_INT.pack(MINE, number)
        return known

    def describe(self, kind: type) -> int:
        number = self.peer.export(kind)
        if not self.is_known(number):
            self.out += TAG_INT.pack(CLASS, number)
            self.value(
                (kind.__name__, str(getattr(kind, "__module__", "")), defined_specials(kind))
            )
            bases = (kind,) if kind is BaseException else kind.__bases__
            self.value(len(bases))
            for base in bases:
                if id(base) in self.peer.stand_in_numbers:
                    self.value(base)
                elif base is BaseException:
                    self.named(self.peer.root_error)
                elif not (is_native_base(base) and self.named(base)):
                    self.describe(base)
            self.described.add(number)
        return number

    def reference(self, value: Any, depth: int) -> None:
        number = self.peer.export(value)
        self.peer.granted.add(number)
        if self.is_known(number):
            return
        kind = type(value)
        self.out += TAG_INT.pack(OBJECT, number)
        if issubclass(kind, BaseException):
            self.described.add(number)
            if not self.named(kind):
                self.describe(kind)
            # A SyntaxError's other arguments name a file, which a traceback would open and show.
            args = (
                (str(value),) if kind in (SyntaxError, IndentationError, TabError) else value.args
            )
            self.items(tuple(args), depth)
            self.items(self.peer.error_fields(value), depth)
            return
        inner = None if kind in IMMUTABLE else immutable_value(value)
        if depth >= MAX_DEPTH and type(inner) in (tuple, frozenset):
            self.peer.too_large(f"named tuples nested over {MAX_DEPTH} deep")
        self.describe(kind)
        self.value(inner, depth)
        self.described.add(number)


def is_native_base(kind: type) -> bool:
    return kind is object or kind in IMMUTABLE or issubclass(kind, BaseException)


class Decoder:
    """Reads one message, and raises some `Exception` if it is malformed."""

    def __init__(self, peer: Peer, data: bytes) -> None:
        self.peer = peer
        self.data = data
        self.position = 0
        self.containers: dict[int, Any] = {}

    def value(self, depth: int = 0) -> Any:
        if depth > MAX_DEPTH + 40:
            raise ValueError("nested too deeply")
        tag, number = TAG_INT.unpack_from(self.data, self.position)
        self.position += TAG_INT.size
        if tag == INT:
            return number
        if tag == FLOAT:
            return TAG_FLOAT.unpack_from(self.data, self.position - TAG_FLOAT.size)[1]
        if number < 0:
            raise ValueError("a negative size")
        if tag == TUPLE:
            return tuple([self.value(depth + 1) for _ in range(number)]) if number else ()
        if tag == CONSTANT:
            return CONSTANTS[number]
        if tag == YOURS:
            # The class of an object is described along with it, but is not thereby handed over.
            exported = self.peer.exports[number]
            return exported if self.peer.may_use(number) else object()
        if tag == MINE:
            return self.peer.stand_ins[number]
        if tag == CONTAINER:
            return self.container(number, depth + 1)
        if tag == AGAIN:
            return self.containers[number]
        if tag == CLASS:
            return self.new_class(number, depth + 1)
        if tag == OBJECT:
            return self.new_object(number, depth + 1)
        data = self.data[self.position : self.position + number]
        self.position += number
        if len(data) != number:
            raise ValueError("a value is cut short")
        if tag == STR:
            return data.decode("utf-8", "surrogatepass")
        if tag == BYTES:
            return data
        if tag == BIG_INT:
            return int.from_bytes(data, "little", signed=True)
        if tag in (INTS, FLOATS):
            return struct.unpack(f"<{number // 8}{'q' if tag == INTS else 'd'}", data)
        if tag == NAMED:
            return self.peer.type_named(data.decode())
        if tag == RECORD:
            return self.record(data.decode(), self.items(depth))
        raise ValueError("an unknown tag")

    def items(self, depth: int) -> tuple[Any, ...]:
        """Reads a tuple that belongs to the value being read, and so is no deeper than it."""
        if self.data[self.position] not in (TUPLE, INTS, FLOATS):
            raise ValueError("expected a tuple")
        items: tuple[Any, ...] = self.value(depth)
        return items

    def record(self, name: str, fields: tuple[Any, ...]) -> Any:
        for field in fields:
            expect(field, RECORDS[name][1])
        if name not in RECORDS:
            raise ValueError("an unknown record")
        kind = self.peer.type_named(name)
        if name == "numpy.ndarray":
            dtype, shape, data = fields
            if expect(dtype, str)[1] not in "biufcSU" or not dtype[2:].isdigit():
                raise ValueError("an array of objects")
            flat = sys.modules["numpy"].frombuffer(expect(data, bytes), dtype)
            return flat.reshape(expect(shape, tuple)).copy()
        if name in ("datetime.time", "datetime.datetime"):
            return kind(*(expect(field, int) for field in fields[:-2]), fields[-2], fold=fields[-1])
        return kind(*fields)

    def container(self, number: int, depth: int) -> Any:
        name, changed, option = self.value(depth), self.value(depth), self.value(depth)
        if expect(name, str) not in SEQUENCES and name not in MAPPINGS:
            raise ValueError("an unknown container")
        kind = self.peer.type_named(name)
        if number in self.peer.shared:
            container = expect(self.peer.shared[number][0], kind)
        elif name == "collections.deque":
            container, changed = kind((), option), True
        else:
            container, changed = kind(option) if name.endswith("defaultdict") else kind(), True
        self.containers[number] = container
        items = self.items(depth - 1)
        if changed is True:
            refill(container, items)
            self.peer.share(number, container, contents(container))
        return container

    def new_class(self, number: int, depth: int) -> Any:
        name, module, specials = self.items(depth)
        bases = tuple(self.value(depth) for _ in range(expect(self.value(depth), int)))
        for base in bases:
            if type(base) is self.peer.metaclass:
                continue
            # A class of this side is never a base: its methods would run on the other's data.
            if not (type(base) is type and self.peer.accepts(base) and is_native_base(base)):
                bases = tuple(other for other in bases if other is not base)
        specials = SPECIALS.intersection(expect(special, str) for special in specials)
        kind = self.peer.make_class(expect(name, str), expect(module, str), bases, specials)
        return self.peer.adopt(number, kind)

    def new_object(self, number: int, depth: int) -> Any:
        kind = self.value(depth)
        is_stand_in = type(kind) is self.peer.metaclass
        if not is_stand_in and not (type(kind) is type and self.peer.accepts(kind)):
            raise ValueError("an object of a class that is not the sender's")
        if issubclass(kind, BaseException):
            error = self.peer.adopt(number, new_error(kind))
            fill_error(error, self.items(depth - 1), self.items(depth - 1))
            return error
        if not is_stand_in:
            raise ValueError("a reference to plain data")
        inner = self.items(depth - 1) if issubclass(kind, tuple) else self.value(depth)
        for base in IMMUTABLE:
            if issubclass(kind, base):
                return self.peer.adopt(number, vars(base)["__new__"](kind, expect(inner, base)))
        return self.peer.adopt(number, object.__new__(kind))


def new_error(kind: Any) -> Any:
    # With several built-in bases, only the one that decides the layout may allocate.
    base = kind
    while base.__module__ != "builtins" or type(base).__name__ != "type":
        base = base.__base__
    return base.__new__(kind)


def fill_error(error: BaseException, args: tuple[Any, ...], fields: tuple[Any, ...]) -> None:
    if isinstance(error, SyntaxError):
        SyntaxError.__init__(error, *args[:1])
    elif type(error) in (StopIteration, ImportError, ModuleNotFoundError, SystemExit) or (
        type(error) in (UnicodeDecodeError, UnicodeEncodeError) and len(args) == 5
    ):
        type(error).__init__(error, *args)
    BaseException.__setattr__(error, "args", args)
    for name, value in fields:
        if expect(name, str) == "__cause__":
            BaseException.__setattr__(error, name, value)
        elif name.startswith("_") or isinstance(error, SyntaxError):
            continue
        elif isinstance(error, OSError) and name in ("errno", "strerror", "filename"):
            BaseException.__setattr__(error, name, value)
        elif type(type(error)) is type and not hasattr(error, name):
            vars(error)[name] = value


class Peer:
    """One end of the bridge. A side says what it serves, and how far it believes a stand-in."""

    # What a class that derives from BaseException derives from on the other side.
    root_error: type = Exception

    def __init__(self, read_fd: int, write_fd: int, first_container: int) -> None:
        self.read_fd = read_fd
        self.write_fd = write_fd
        self.unread = bytearray()
        self.broken: str | None = None
        self.turn = RLock()
        self.writing = RLock()
        # How many requests, of either side, wait for their replies.
        self.depth = 0
        self.decoding = 0
        self.exports: list[Any] = []
        self.export_numbers: dict[object, int] = {}
        self.described: set[int] = set()
        self.granted: set[int] = set()
        self.stand_ins: dict[int, Any] = {}
        self.stand_in_numbers: dict[int, int] = {}
        # The mutable containers that both sides hold, oldest first, as last sent or received.
        self.shared: dict[int, tuple[Any, tuple[Any, ...]]] = {}
        self.shared_numbers: dict[int, int] = {}
        self.shared_weight = 0
        # One side numbers its containers with even numbers, and the other with odd ones.
        self.next_container = first_container
        self.metaclass = self.make_metaclass()

    def serve(self, operation: str, args: tuple[Any, ...]) -> Any:
        raise NotImplementedError

    def describe_failure(self, error: BaseException) -> str:
        return ""

    def failure(self, error: Any, trace: str) -> BaseException:
        """The exception to raise for one that the other side reports."""
        raise NotImplementedError

    def output(self, kind: bytes, text: str) -> None:
        raise NotImplementedError

    def cannot_cross(self, reason: str) -> None:
        """Notes something that would have worked in one process."""

    def too_large(self, what: str) -> NoReturn:
        self.cannot_cross(what + TOO_LARGE)
        raise OverflowError(what + TOO_LARGE)

    def may_use(self, number: int) -> bool:
        return True

    def special(self, stand_in: Any, name: str, args: tuple[Any, ...]) -> Any:
        return self.request("special", stand_in, name, args)

    def call(self, stand_in: Any, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        __tracebackhide__ = True
        return self.request("call", stand_in, args, tuple(keywords.items()))

    def derive(self, name: str, bases: tuple[type, ...], members: dict[str, Any]) -> Any:
        """Carries out a `class` statement that has a stand-in among its bases."""
        raise TypeError(f"the class {name} cannot derive from a class of the tests")

    def name_of(self, kind: type) -> str:
        return type_name(kind)

    def accepts(self, kind: type) -> bool:
        """Whether the other side may send instances and subclasses of this class of ours."""
        return bool(type_name(kind))

    def type_named(self, name: str) -> Any:
        if name not in NAMED_TYPES:
            raise ValueError("an unknown type")
        module, _, attribute = name.partition(".")
        return getattr(sys.modules.get(module) or self.import_library(module), attribute)

    def import_library(self, name: str) -> Any:
        return __import__(name)

    def error_fields(self, error: BaseException) -> tuple[Any, ...]:
        fields = [(name, value) for name, value in vars(error).items() if name[:1] != "_"]
        if isinstance(error, OSError):
            fields += [(name, getattr(error, name)) for name in ("errno", "strerror", "filename")]
        fields.append(("__cause__", error.__cause__))
        return tuple(field for field in fields if field[1] is not None)

    def export(self, value: Any) -> int:
        number = self.export_numbers.setdefault(export_key(value), len(self.exports))
        if number == len(self.exports):
            self.exports.append(value)
        return number

    def adopt(self, number: int, stand_in: Any) -> Any:
        stand_in = self.stand_ins.setdefault(number, stand_in)
        self.stand_in_numbers[id(stand_in)] = number
        return stand_in

    def is_stand_in(self, value: Any) -> bool:
        return type(type(value)) is self.metaclass or type(value) is self.metaclass

    def make_metaclass(self) -> Any:
        peer = self

        def subclass(meta: Any, name: str, bases: tuple[type, ...], members: dict[str, Any]) -> Any:
            return peer.derive(name, bases, members)

        def call(kind: Any, /, *args: Any, **keywords: Any) -> Any:
            return peer.call(kind, args, keywords)

        def attribute(kind: Any, name: str) -> Any:
            if name == "__dict__":
                return {**type.__getattribute__(kind, name), **peer.members(kind)}
            if is_dunder(name) and name not in ("__doc__", "__members__", "__annotations__"):
                return type.__getattribute__(kind, name)
            # Python asks for `mro` while it makes the class.
            if id(kind) not in peer.stand_in_numbers:
                return type.__getattribute__(kind, name)
            return peer.request("getattr", kind, name)

        namespace: dict[str, Any] = {
            name: self.forwarder(name) for name in dunders("iter len getitem contains reversed")
        }
        namespace.update(
            __new__=subclass,
            __call__=call,
            __getattribute__=attribute,
            __setattr__=lambda kind, name, value: peer.request("setattr", kind, name, value),
            __delattr__=lambda kind, name: peer.request("delattr", kind, name),
            __dir__=lambda kind: peer.names(kind),
            __bool__=lambda kind: True,
        )
        return type("RemoteClass", (type,), namespace)

    def members(self, owner: Any) -> dict[str, Any]:
        pairs = self.request("vars", owner)
        return {name: value for name, value in pairs if not is_dunder(expect(name, str))}

    def names(self, owner: Any) -> list[str]:
        return [expect(name, str) for name in self.request("dir", owner)]

    def forwarder(self, name: str) -> Callable[..., Any]:
        def forward(stand_in: Any, /, *args: Any, **keywords: Any) -> Any:
            __tracebackhide__ = True
            if name == "__call__":
                return self.call(stand_in, args, keywords)
            return self.special(stand_in, name, args)

        return forward

    def make_class(
        self, name: str, module: str, bases: tuple[type, ...], specials: frozenset[str]
    ) -> Any:
        is_error = any(issubclass(base, BaseException) for base in bases)
        # A framework handles an exception while it reports, when the other side may be gone.
        local = {"args", "with_traceback", "add_note"} if is_error else set()

        def attribute(stand_in: Any, name: str) -> Any:
            __tracebackhide__ = True
            if name == "__dict__" and not is_error:
                return self.members(stand_in)
            forwarded = not is_dunder(name) or name in FORWARDED_DUNDERS
            hidden = is_error and (self.broken or issubclass(type(stand_in), SyntaxError))
            if name in local or not forwarded or hidden:
                return object.__getattribute__(stand_in, name)
            return self.request("getattr", stand_in, name)

        def assign(stand_in: Any, name: str, value: Any) -> None:
            if is_error and (is_dunder(name) or name in local):
                BaseException.__setattr__(stand_in, name, value)
            else:
                self.request("setattr", stand_in, name, value)

        def message(error: BaseException) -> Any:
            if self.broken:
                return BaseException.__str__(error)
            return self.request("special", error, "__str__", ())

        namespace: dict[str, Any] = {
            "__module__": module,
            "__getattribute__": attribute,
            "__setattr__": assign,
            "__delattr__": lambda stand_in, name: self.request("delattr", stand_in, name),
            "__dir__": lambda stand_in: self.names(stand_in),
        }
        if is_error:
            namespace["__str__"] = message
        else:
            if "__eq__" in specials:
                specials |= {"__ne__"}
            namespace.update((special, self.forwarder(special)) for special in specials)
            namespace["__copy__"] = lambda stand_in: self.request("copy", stand_in, False)
            namespace["__deepcopy__"] = lambda stand_in, _: self.request("copy", stand_in, True)
            for base in IMMUTABLE:
                # Hashes of text differ between processes, and this one must match the value's.
                if any(issubclass(other, base) for other in bases):
                    namespace["__hash__"] = base.__hash__
        for mutable in list, dict, set:
            # `isinstance` falls back on `__class__`, so an instance of a subclass passes for one.
            if (module, name) == ("builtins", mutable.__name__):
                namespace["__class__"] = mutable
        if (module, name) == ("builtins", FunctionType.__name__):
            namespace["__get__"] = lambda function, owner, _=None: (
                function if owner is None else MethodType(function, owner)
            )
        return type.__new__(self.metaclass, name, bases, namespace)

    def share(self, number: int, container: Any, items: tuple[Any, ...]) -> None:
        self.unshare(number)
        self.shared[number] = (container, items)
        self.shared_numbers[id(container)] = number
        self.shared_weight += CONTAINER_WEIGHT + len(items)

    def unshare(self, number: int) -> None:
        if number in self.shared:
            container, items = self.shared.pop(number)
            del self.shared_numbers[id(container)]
            self.shared_weight -= CONTAINER_WEIGHT + len(items)

    def stale_containers(self, keep: Iterable[int]) -> tuple[int, ...]:
        """The containers that only the table still holds, and the oldest ones over the limit."""
        kept = set(keep)
        probe: tuple[list[Any]] = ([],)
        unused = sys.getrefcount(probe[0])
        stale = []
        weight = 0
        for number, entry in reversed(self.shared.items()):
            if number not in kept:
                cost = CONTAINER_WEIGHT + len(entry[1])
                if sys.getrefcount(entry[0]) <= unused or weight + cost > SHARED_WEIGHT:
                    stale.append(number)
                else:
                    weight += cost
        return tuple(stale)

    def encode(self, payload: Any, arguments: Iterable[int] = ()) -> bytearray:
        """Makes a message's body. `arguments` are the containers of the request being answered."""
        encoder = Encoder(self)
        encoder.value(payload)
        outermost = self.depth == 0 and not self.decoding
        # A callback must not cost as much as the large argument of the call that it is part of.
        if outermost or (self.shared_weight <= SHARED_WEIGHT and not self.decoding):
            arguments = self.shared
        encoder.value(tuple([
            self.shared[number][0]
            for number in arguments
            if number in self.shared and has_changed(*self.shared[number])
        ]))  # fmt: skip
        sent = encoder.containers.values()
        stale = (
            self.stale_containers(entry[0] for entry in sent) if outermost and self.shared else ()
        )
        encoder.value(stale)
        if len(encoder.out) > MAX_FRAME:
            self.too_large(f"values of over {MAX_FRAME >> 20} MiB")
        self.described |= encoder.described
        for entry in sent:
            self.share(*entry)
        for number in stale:
            self.unshare(number)
        return encoder.out

    def decode(self, body: bytes) -> tuple[Any, list[int]]:
        """Returns a message's payload, and the numbers of the containers in it."""
        decoder = Decoder(self, body)
        self.decoding += 1
        try:
            payload = decoder.value()
            decoder.items(0)
            for number in decoder.items(0):
                self.unshare(expect(number, int))
            if decoder.position != len(body):
                raise ValueError("bytes after the end")
        except Exception:  # noqa: BLE001
            self.disconnect("sent a malformed message")
        finally:
            self.decoding -= 1
        return payload, list(decoder.containers)

    def disconnect(self, reason: str) -> NoReturn:
        self.broken = self.broken or f"the submission's process {reason}"
        raise Disconnected(self.broken) from None

    def write(self, kind: bytes, body: bytes | bytearray) -> None:
        data = memoryview(LENGTH.pack(len(body)) + kind + body)
        try:
            with self.writing:
                while data:
                    data = data[os.write(self.write_fd, data) :]
        except OSError:
            self.disconnect("ended")

    def take(self, size: int) -> bytes:
        while len(self.unread) < size:
            try:
                chunk = os.read(self.read_fd, 1 << 16)
            except (BrokenPipeError, ConnectionError):
                chunk = b""
            if not chunk:
                self.disconnect("ended")
            self.unread += chunk
        data = bytes(self.unread[:size])
        del self.unread[:size]
        return data

    def await_reply(self) -> tuple[bytes, Any]:
        """Serves the other side until it replies."""
        while True:
            header = self.take(LENGTH.size + 1)
            (size,), kind = LENGTH.unpack_from(header), header[-1:]
            if size > MAX_FRAME or kind not in (REQUEST, RETURN, RAISE, STDOUT, STDERR):
                self.disconnect("sent a malformed message")
            body = self.take(size)
            if kind in (STDOUT, STDERR):
                self.output(kind, body.decode("utf-8", "replace"))
                continue
            payload, containers = self.decode(body)
            if kind == RETURN:
                return kind, payload
            if type(payload) is not tuple or not payload or type(payload[0]) is not str:
                self.disconnect("sent a malformed message")
            if kind == REQUEST:
                self.answer(payload, containers)
                del payload
            elif len(payload) == 2:
                return kind, payload
            else:
                self.disconnect("sent a malformed message")

    def answer(self, request: tuple[Any, ...], containers: list[int]) -> None:
        try:
            self.depth += 1
            try:
                result = self.serve(request[0], request[1:])
            finally:
                self.depth -= 1
            kind, body = RETURN, self.encode(result, containers)
        except Disconnected:
            raise
        except BaseException as error:  # noqa: BLE001
            trace = self.describe_failure(error)
            try:
                kind, body = RAISE, self.encode((trace, error), containers)
            except (OverflowError, RecursionError) as failure:
                kind, body = RAISE, self.encode((trace, failure), containers)
        self.write(kind, body)

    def request(self, *request: Any) -> Any:
        __tracebackhide__ = True
        with self.turn:
            if self.broken:
                raise Disconnected(self.broken)
            body = self.encode(request)
            self.depth += 1
            try:
                self.write(REQUEST, body)
                kind, payload = self.await_reply()
            except BaseException:
                # The reply is still to come, and would be taken for that of the next request.
                self.broken = self.broken or "a call to the submission was interrupted"
                raise
            finally:
                self.depth -= 1
        if kind == RAISE:
            raise self.failure(payload[1], payload[0])
        return payload


def perform(operation: str, args: tuple[Any, ...]) -> Any:
    """Does to an object what the other side did to its stand-in."""
    target, *rest = args
    if operation == "call":
        return target(*rest[0], **dict(rest[1]))
    if operation == "getattr":
        return getattr(target, rest[0])
    if operation == "setattr":
        return setattr(target, rest[0], rest[1])
    if operation == "delattr":
        return delattr(target, rest[0])
    if operation == "special" and rest[0] in SPECIALS:
        name, operands = rest
        if isinstance(target, type):
            if not hasattr(type(target), name):
                raise TypeError(f"the class {target.__name__} does not support {name}")
            return getattr(type(target), name)(target, *operands)
        if name == "__hash__":
            return hash(target)
        return getattr(target, name)(*operands)
    raise TypeError(f"{operation} cannot cross between the tests and the submission")
