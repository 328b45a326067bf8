"""Python's garbage collector, at a pace that suits this work."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

#: New objects between two collections. At Python's usual 700, a fifth of a proof goes into tracing live trees.
_YOUNG_OBJECTS = 100_000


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
