"""Python's garbage collector, at a pace that suits this work."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager

#: New objects between two collections. At Python's usual 700, a fifth of a proof goes into tracing live trees.
_YOUNG_OBJECTS = 100_000
#: Before a command's first collection. Nearly half of them are its libraries.
_FIRST_OBJECTS = 400_000


def pace_one_command() -> None:
    """For a process that ends with its command. Most then need no collection, and none needs one at the end."""
    gc.set_threshold(_FIRST_OBJECTS)
    gc.callbacks.append(lambda phase, counts: gc.set_threshold(_YOUNG_OBJECTS))
    atexit.register(gc.freeze)


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """The caller's own pace comes back afterwards."""
    young, *older = gc.get_threshold()
    is_raised = 0 < young < _YOUNG_OBJECTS
    if is_raised:
        gc.set_threshold(_YOUNG_OBJECTS, *older)
    try:
        yield
    finally:
        if is_raised:
            gc.set_threshold(young, *older)
