"""Install packages from conda-forge on a machine without micromamba.

    conda_install.py PREFIX PACKAGE...
"""

import asyncio
import sys
from pathlib import Path

from rattler import VirtualPackage, install, solve


async def create(prefix: Path, packages: list[str]) -> None:
    records = await solve(["conda-forge"], packages, virtual_packages=VirtualPackage.detect())
    await install(records, prefix, show_progress=False)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    asyncio.run(create(Path(sys.argv[1]), sys.argv[2:]))
