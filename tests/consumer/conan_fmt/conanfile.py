"""Makes a Conan package of the fmt in $CONDA_PREFIX, so that packages.sh needs no Conan remote.

With [platform_requires] CMake would find fmt's own package. This way it finds the one that Conan
generates, as it does for a user, and that one is stricter about versions.
"""

import os
import re
from pathlib import Path

from conan import ConanFile
from conan.tools.files import copy, load


class Fmt(ConanFile):
    name = "fmt"
    package_type = "shared-library"
    settings = ("os", "arch")

    def set_version(self):
        header = load(self, Path(os.environ["CONDA_PREFIX"]) / "include/fmt/base.h")
        number = int(re.search(r"#define FMT_VERSION (\d+)", header)[1])
        self.version = f"{number // 10000}.{number // 100 % 100}.{number % 100}"

    def package(self):
        for folder, pattern in (("include/fmt", "*.h"), ("lib", "libfmt.so*")):
            source = Path(os.environ["CONDA_PREFIX"]) / folder
            copy(self, pattern, source, Path(self.package_folder) / folder)

    def package_info(self):
        self.cpp_info.libs = ["fmt"]
