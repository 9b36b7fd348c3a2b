"""Makes `python -m cu2cl` the same as the `cu2cl` command."""

import sys

from cu2cl.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
