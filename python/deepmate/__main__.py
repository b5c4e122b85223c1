"""The `deepmate` command."""

import signal
import sys
from typing import NoReturn

from . import _native


def main() -> NoReturn:
    # Python's own handler would only set a flag, which nothing reads.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    _native.main(["deepmate", *sys.argv[1:]])


if __name__ == "__main__":
    main()
