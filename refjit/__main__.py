"""The `refjit` process."""

import gc
import os
import signal
import sys
from contextlib import suppress

from refjit.cli import main, signals
from refjit.runtime.python_gc import rare_python_collections


@rare_python_collections()
def process() -> int:
    signals.end_at_once()
    for name in "stdin", "stdout", "stderr":
        if getattr(sys, name) is None:  # it was closed
            setattr(sys, name, open(os.devnull, "r+"))  # noqa: SIM115
    try:
        return main()
    except signals.Interrupted as interrupt:
        with suppress(OSError):  # the terminal may be gone
            sys.stderr.writelines(f"{note}\n" for note in getattr(interrupt, "__notes__", ()))
        signals.die_of(interrupt.signal)
    except BrokenPipeError:
        signals.die_of(signal.SIGPIPE)
    finally:
        with suppress(OSError):  # or Python would report a failed write a second time
            sys.stdout.close()
        gc.freeze()  # spares the process a last collection of everything


if __name__ == "__main__":
    raise SystemExit(process())
