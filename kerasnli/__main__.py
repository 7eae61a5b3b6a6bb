"""`python -m kerasnli` is the command line."""

import sys

from kerasnli.cli import main

sys.exit(main())
