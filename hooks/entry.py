"""`sayou hook`, from the copy of the core that came with this plugin."""

import os
import sys

sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.abspath(__file__))))

from sayou_core.hook import main

main()
