"""Maps and closed doors as JSON files. A file that cannot be read is never written over."""

import json
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from secrets import token_hex
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from .errors import KitError, MissingFile

MAX_BYTES = 10_000_000

T = TypeVar("T")


def save_json(value: Any, path: str | Path, version: int) -> None:
    file, kind = Path(path).expanduser(), type(value)
    if file.is_dir() or any(folder.is_file() for folder in file.parents):
        raise KitError(f"{str(path)!r} cannot be a file. Name one in a folder, such as map.json.")
    if file.exists():
        load_json(kind, file, version)
    fields = {"format": version} | asdict(value)
    data = (json.dumps(fields, indent=1, ensure_ascii=False) + "\n").encode()
    parse(kind, data, version, "What you are saving")
    file = file.resolve()  # so that a link stays a link
    file.parent.mkdir(parents=True, exist_ok=True)
    # Each writer has a draft of its own, so the file is always one writer's whole save.
    draft = file.with_name(f"{file.name}.{token_hex(4)}.draft")
    try:
        draft.touch(0o600 if file.exists() else 0o666)
        draft.write_bytes(data)
        with suppress(FileNotFoundError):
            shutil.copymode(file, draft)  # a private file stays private
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


class Loader:
    """The method `load(path)` of a class. An instance refuses it, as it would not be filled."""

    def __init__(self, version: int) -> None:
        self.version = version

    def __get__(self, instance: object, kind: type[T]) -> Callable[[str | Path], T]:
        def load(path: str | Path) -> T:
            """Return what was saved in this file."""
            if instance is not None:
                raise KitError(f"load makes a new one, so write: x = {kind.__name__}.load(path).")
            return load_json(kind, path, self.version)

        return load


def load_json(kind: type[T], path: str | Path, version: int) -> T:
    file = Path(path).expanduser()
    if not file.is_file():
        raise MissingFile(f"There is no file {str(path)!r}. Check the path.")
    with file.open("rb") as data:
        return parse(kind, data.read(MAX_BYTES + 1), version, str(path))


def parse(kind: type[T], data: bytes, version: int, source: str) -> T:
    if len(data) > MAX_BYTES:
        raise KitError(f"{source} is over the limit of 10 MB. Keep the detail in other files.")
    try:
        fields = json.loads(data)
        found = fields.pop("format", None) if isinstance(fields, dict) else None
        if found == version:
            return TypeAdapter(kind).validate_python(fields)
        fault = f"it has format {found!r:.20}, and this release reads format {version}"
    except ValidationError as error:
        first = error.errors()[0]
        fault = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    except (ValueError, RecursionError, KitError) as error:
        fault = str(error)
    raise KitError(f"{source} is not a readable {kind.__name__} ({fault}). Nothing was changed.")
