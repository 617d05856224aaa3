"""Fingerprints of a user's tasks and policies, with all of the user's own code that they use."""

import dis
import inspect
import json
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from types import CodeType, FunctionType, ModuleType
from typing import Any

from doomrot_kit.models.calls import digest
from doomrot_kit.studies.catalogue import Catalogue

UNCHANGING = (str, int, float, tuple, frozenset, re.Pattern, ModuleType)


def sources_of(code: Catalogue) -> dict[str, str]:
    own: dict[str, Any] = {f"task {name}": code.tasks[name] for name in code.own.get("tasks", [])}
    own |= {f"policy {name}": code.policies[name] for name in code.own.get("policies", [])}
    return {name: digest(list(texts_behind(thing, set()))) for name, thing in own.items()}


def texts_behind(thing: Any, seen: set[int]) -> Iterator[str]:
    """Yield the text of a value, or of a function or class and all that it names in turn.

    So a task leads to the game that it starts, and that to its helpers and constants.
    """
    if isinstance(thing, str | int | float | None):
        yield json.dumps(thing)
    elif isinstance(thing, set | frozenset):
        yield from sorted("".join(texts_behind(item, set(seen))) for item in thing)
    elif id(thing) not in seen:
        if not isinstance(thing, list | tuple | dict):  # which may be made here, and soon freed
            seen.add(id(thing))
        for part in parts_of(thing):
            yield from texts_behind(part, seen)


def parts_of(thing: Any) -> list[Any]:
    match thing:
        case list() | tuple():
            return list(thing)
        case dict():
            return list(thing.items())
        case partial():
            return [thing.func, thing.args, thing.keywords]
        case property():
            return [thing.fget]
        case re.Pattern():
            return [thing.pattern]
        case ModuleType() if is_users(thing.__name__):
            return [inspect.getsource(thing)]
        case type() if is_users(thing.__module__):
            return [thing.__bases__, [pair for pair in vars(thing).items() if is_written(*pair)]]
        case FunctionType() if is_users(thing.__module__):
            return [text_of(thing.__code__), thing.__defaults__, values_named_in(thing)]
        case _ if hasattr(thing, "__wrapped__"):  # a cached function, or a class or static method
            return [thing.__wrapped__]
        case _ if is_users(type(thing).__module__):
            return [type(thing), getattr(thing, "__dict__", None)]
    return []


def is_written(name: str, member: object) -> bool:
    """Say whether a class's member is its author's, and not one of those that Python adds."""
    if isinstance(member, FunctionType):
        return is_users(member.__module__)
    return not name.startswith(("__", "_abc_", "_is_"))


def is_users(module: str | None) -> bool:
    package = (module or "").partition(".")[0]
    file = getattr(sys.modules.get(package), "__file__", None) or ""
    is_library = package in sys.stdlib_module_names or "-packages" in file
    return not is_library and package != "doomrot_kit"


def text_of(code: CodeType) -> str:
    try:
        return inspect.getsource(code)
    except OSError:  # typed at a prompt, so only its compiled form is left
        constants = [text_of(c) if isinstance(c, CodeType) else c for c in code.co_consts]
        return repr([code.co_code, code.co_names, constants])


def values_named_in(function: FunctionType) -> list[tuple[str, Any]]:
    """Return what a function takes from outside itself, less what it may change as it runs."""
    code = function.__code__
    named = {name: function.__globals__.get(name) for name in names_in(code, "LOAD_GLOBAL")}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # not yet given a value
            named[name] = cell.cell_contents
    assigned = set(names_in(code, "STORE_GLOBAL", "STORE_DEREF"))
    return [
        (name, value)
        for name, value in named.items()
        if name not in assigned
        if name.isupper() or callable(value) or isinstance(value, UNCHANGING)
    ]


def names_in(code: CodeType, *operations: str) -> Iterator[str]:
    for instruction in dis.get_instructions(code):
        if instruction.opname in operations:
            yield instruction.argval
        elif isinstance(instruction.argval, CodeType):
            yield from names_in(instruction.argval, *operations)
