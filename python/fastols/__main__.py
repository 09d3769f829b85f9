"""`python -m fastols`."""

import sys

from fastols.cli import main

if __name__ == "__main__":
    sys.exit(main())
