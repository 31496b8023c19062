"""What would otherwise show only in tests/consumer/packages.sh, which is too slow to run often."""

import re

from support import ROOT


def specs_in(text):
    """Names with their constraints, whether written `a=1=b` or `a ==1 b`."""
    lines = re.findall(r"^ *(?:- |then: )([^:\n]+)$", text, re.MULTILINE)
    return {re.sub(r"[ =]+", " ", line.replace(" >", ">")) for line in lines}


def test_the_conda_package_is_built_with_the_libraries_that_are_tested():
    environment = (ROOT / "environment.yml").read_text().partition("dependencies:")[2]
    tested = specs_in(environment.partition("# Building")[0])
    recipe = (ROOT / "cmake/conda/recipe.yaml").read_text()
    host = specs_in(recipe.partition("\n  host:")[2].partition("\n  run:")[0])
    assert any(spec.startswith("libtorch ") for spec in tested)
    assert {spec for spec in tested - host if not spec.startswith("catch2")} == set()


def test_the_line_that_the_conan_recipe_patches_is_there():
    line = re.search(r"line = '(.+)'", (ROOT / "cmake/conan/conanfile.py").read_text())[1]
    assert (ROOT / "cmake/layerprofConfig.cmake.in").read_text().count(line) == 1
