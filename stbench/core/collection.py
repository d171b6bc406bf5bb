"""Python's garbage collector, in the processes that stbench owns."""

import atexit
import gc


def collect_less() -> None:
    """Importing and compiling make objects that last, and each full collection visits them all."""
    gc.set_threshold(*gc.get_threshold()[:2], 200)
    atexit.register(gc.freeze)
