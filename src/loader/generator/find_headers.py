"""Print the folder that holds this machine's cuda.h, or nothing."""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

OLDEST_VERSION = 12000


def pkg_config(*arguments: str) -> str:
    try:
        command = [os.environ.get("PKG_CONFIG", "pkg-config"), *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout
    except OSError:
        return ""


def toolkit_folders(root: Path) -> Iterator[Path]:
    yield root / "include"
    yield from sorted(root.glob("targets/*/include"))


def candidates() -> Iterator[Path]:
    for variable in ("CUDA_HOME", "CUDA_PATH"):
        if os.environ.get(variable):
            yield from toolkit_folders(Path(os.environ[variable]))
    # The toolkit's packages carry their version in their names: cuda-13.0.
    for package in sorted(re.findall(r"^cuda(?:-[\d.]+)?(?=\s)", pkg_config("--list-all"), re.MULTILINE), reverse=True):
        yield from (Path(flag[2:]) for flag in pkg_config("--cflags-only-I", package).split())
    for root in ("/usr/local/cuda", "/opt/cuda", "/usr"):
        yield from toolkit_folders(Path(root))


def is_usable(folder: Path) -> bool:
    try:
        header = (folder / "cuda.h").read_text(errors="replace")
    except OSError:
        return False
    version = re.search(r"#define\s+CUDA_VERSION\s+(\d+)", header)
    if version and int(version[1]) >= OLDEST_VERSION:
        return True
    print(f"passing over {folder}: its cuda.h is older than 12.0", file=sys.stderr)
    return False


if __name__ == "__main__":
    print(next((folder.absolute() for folder in candidates() if is_usable(folder)), ""))
