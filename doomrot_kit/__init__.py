"""The library behind the DOOMROT lessons. `__init__.pyi` has the import of each public name.

What an agent needs is imported at once, and takes only pydantic. The rest loads on first use.
"""

from functools import cache

from doomrot_kit.context import ClosedDoors, Map, Recall, fit  # noqa: F401
from doomrot_kit.context.errors import KitError  # noqa: F401


@cache  # or each look at a name would read the stub again
def __getattr__(name: str) -> object:
    from lazy_loader import attach_stub

    load, _, names = attach_stub(__name__, __file__)
    return names if name == "__all__" else load(name)


def __dir__() -> object:
    return __getattr__("__all__")
