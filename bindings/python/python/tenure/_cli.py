"""The entry point of the `tenure-opt` command."""

import signal
import sys

from . import _native


def main() -> int:
    # Python's own handler would not run until the native call returns.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return 0 if _native.run_command(sys.argv[1:]) else 1
