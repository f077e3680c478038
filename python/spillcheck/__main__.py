"""`python -m spillcheck` is the command, for where its folder is not on `PATH`."""

import os
import sys

from ._process import binary

os.execv(binary(), ["spillcheck", *sys.argv[1:]])
