"""Makes a conda-forge environment with py-rattler, for machines that have no conda installer."""

import argparse
import asyncio
import sys
from pathlib import Path

from rattler import MatchSpec, VirtualPackage, install, solve


async def create(prefix: Path, specs: list[str]) -> None:
    # The strict parser rejects conda's name=version=build form.
    matches = [MatchSpec(spec, strict=False) for spec in specs]
    records = await solve(["conda-forge"], matches, virtual_packages=VirtualPackage.detect())
    # Link scripts are off by default in rattler, but conda and mamba run them.
    await install(records, prefix, execute_link_scripts=True, show_progress=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="folder of the new environment")
    parser.add_argument("specs", nargs="+", help="packages, such as 'fmt>=10'")
    args = parser.parse_args()
    try:
        asyncio.run(create(args.prefix, args.specs))
    except Exception as error:  # rattler's errors have no common base.
        sys.exit(f"{type(error).__name__}: {error}")


if __name__ == "__main__":
    main()
