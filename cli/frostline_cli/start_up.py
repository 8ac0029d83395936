"""Keeps Python's cycle collector out of a short command's start and exit."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def starting_up() -> Iterator[None]:
    """For imports, whose objects live as long as the process: searching them for garbage finds none."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
