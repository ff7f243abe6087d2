"""cushim doctor --test on this host's own GPUs; skipped where there are none."""

import subprocess
import sys

NO_DRIVER, NO_GPU, SKIPPED = 3, 4, 77

status = subprocess.call([sys.argv[1], "doctor", "--test", "--timeout", "100"])
sys.exit(SKIPPED if status in (NO_DRIVER, NO_GPU) else status)
