"""Installs conda-forge's build of Colab's Python. Arguments: its folder, and one for downloads."""

import asyncio
import sys
from pathlib import Path

import rattler  # type: ignore[import-not-found]


async def install(folder: Path, cache: Path) -> None:
    packages = await rattler.solve(
        ["conda-forge"],
        ["python 3.13.* *_cp313", "pip"],
        gateway=rattler.Gateway(cache),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(packages, folder, cache_dir=cache, show_progress=False)


asyncio.run(install(*map(Path, sys.argv[1:])))
