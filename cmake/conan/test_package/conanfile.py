"""Builds and runs a program with layerprof::core, which needs no LibTorch."""

from pathlib import Path

from conan import ConanFile
from conan.tools.build import can_run
from conan.tools.cmake import CMake, cmake_layout


class LayerprofTest(ConanFile):  # type: ignore[misc]
    settings = ("os", "arch", "compiler", "build_type")
    generators = ("CMakeDeps", "CMakeToolchain")

    def requirements(self) -> None:
        self.requires(self.tested_reference_str)

    def layout(self) -> None:
        cmake_layout(self)

    def build(self) -> None:
        cmake = CMake(self)
        cmake.configure()
        cmake.build()

    def test(self) -> None:
        if can_run(self):
            program = Path(self.build_folder) / self.cpp.build.bindir / "test_package"
            self.run(f'"{program}" {self.dependencies["layerprof"].ref.version}', env="conanrun")
