#!/usr/bin/env python3
"""Write a file's bytes as the items of a C array.

Usage: embed.py INPUT OUTPUT
"""

import sys
from pathlib import Path

if __name__ == "__main__":
    content = Path(sys.argv[1]).read_bytes()
    rows = (",".join(map(str, content[start:start + 32])) for start in range(0, len(content), 32))
    Path(sys.argv[2]).write_text(",\n".join(rows) + "\n", encoding="utf-8")
