"""The `refjit` command."""

import signal
from collections.abc import Sequence

from refjit.cli import signals


def main(arguments: Sequence[str] | None = None) -> int:
    signals.end_at_once()  # before anything slow is imported
    from refjit.cli import console, status
    from refjit.cli.parser import build_parser

    console.use_utf8()
    try:
        options = build_parser().parse_args(arguments)
        return int(options.perform(options))
    except signals.Interrupted as interrupt:
        signals.die_of(interrupt.signal)
    except BrokenPipeError:
        signals.die_of(signal.SIGPIPE)
    except Exception as error:
        return console.complain(status.as_refjit_error(error))
