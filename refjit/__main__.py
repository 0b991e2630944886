"""The `refjit` process."""

import gc
import signal
import sys
from contextlib import suppress

from refjit.cli import main, signals
from refjit.runtime.python_gc import rare_python_collections


@rare_python_collections()
def process() -> int:
    signals.end_at_once()
    try:
        return main()
    except signals.Interrupted as interrupt:
        signals.die_of(interrupt.signal)
    except BrokenPipeError:
        signals.die_of(signal.SIGPIPE)
    finally:
        if sys.stdout:
            with suppress(OSError):  # or Python would report a failed write a second time
                sys.stdout.close()
        gc.freeze()  # spares the process a last collection of everything


if __name__ == "__main__":
    raise SystemExit(process())
