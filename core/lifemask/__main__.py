import sys

from lifemask.cli import main

sys.exit(main())
