"""The Conan 2 package of the headers: `conan create cmake/conan -s compiler.cppstd=20`."""

import re
from pathlib import Path
from typing import Any

from conan import ConanFile
from conan.errors import ConanException
from conan.tools.build import check_min_cppstd
from conan.tools.cmake import CMake, CMakeToolchain, cmake_layout
from conan.tools.files import copy, load, replace_in_file

CMAKE_PACKAGE = "share/cmake/layerprof"
FIND_FMT = """if(NOT TARGET fmt::fmt)
  find_package(fmt QUIET GLOBAL)
endif()
"""


class Layerprof(ConanFile):  # type: ignore[misc]
    name = "layerprof"
    description = "A layer-by-layer profiler for LibTorch models"
    license = "MIT"
    topics = ("profiler", "libtorch", "pytorch", "header-only")
    package_type = "header-library"
    # Conan replaces the names with an object that has their values.
    settings: Any = ("os", "arch", "compiler", "build_type")
    no_copy_source = True

    @property
    def _checkout(self) -> Path:
        """Holds only until the recipe is exported to Conan's cache."""
        return Path(self.recipe_folder).parents[1]

    def set_version(self) -> None:
        header = self._checkout / "include/layerprof/support/version.hpp"
        found = re.search(r' version = "(.+)"', load(self, header))
        if not found:
            raise ConanException(f"{header} gives no version")
        self.version = found[1]

    def export_sources(self) -> None:
        # What builds and tests leave behind would change the recipe's revision.
        excludes = ("build*", "cmake/conan", "cmake/conda", "cmake/dev", "*/__pycache__")
        for pattern in ("LICENSE", "README.md", "cmake/*", "docs/*", "include/*"):
            copy(self, pattern, self._checkout, self.export_sources_folder, excludes=excludes)
        copy(self, "CMakeLists.txt", self.recipe_folder, self.export_sources_folder)

    def requirements(self) -> None:
        # LibTorch is the user's own, because it must be the one that their model is built with.
        self.requires("fmt/[>=10]", transitive_headers=True, transitive_libs=True)

    def layout(self) -> None:
        cmake_layout(self)

    def package_id(self) -> None:
        self.info.clear()

    def validate(self) -> None:
        if self.settings.get_safe("compiler.cppstd"):
            check_min_cppstd(self, 20)

    def generate(self) -> None:
        toolchain = CMakeToolchain(self)
        toolchain.cache_variables["LAYERPROF_VERSION"] = str(self.version)
        toolchain.generate()

    def build(self) -> None:
        CMake(self).configure()

    def package(self) -> None:
        CMake(self).install()
        folder = Path(self.package_folder)
        copy(self, "LICENSE", self.source_folder, folder / "licenses")
        # Asked for fmt 10, the package that Conan generates refuses 11 or 12, and CMake goes on to
        # the system's. Conan has checked the version already, so fmt is sought first without one.
        line = 'include("${CMAKE_CURRENT_LIST_DIR}/components.cmake")'
        config = folder / CMAKE_PACKAGE / "layerprofConfig.cmake"
        replace_in_file(self, config, line, FIND_FMT + line)

    def package_info(self) -> None:
        self.cpp_info.bindirs = []
        self.cpp_info.libdirs = []
        # Conan's generated files could not seek a component's dependencies only when it is named,
        # nor build `compiled` in the user's project. So CMake gets the project's own package.
        self.cpp_info.set_property("cmake_find_mode", "none")
        self.cpp_info.builddirs = [CMAKE_PACKAGE]
