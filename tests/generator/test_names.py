"""A name that is one of the compilers' macros is either refused or compiles."""

import re
import shutil

import pytest

from mvreduce import FunctorError, In, Sum, functor, macro_functor
from mvreduce.ir.macros import FUNCTION_MACROS, OBJECT_MACROS, may_be_macro
from mvreduce.language.names import check_identifier

EVERYTHING = """
from mvreduce import *
macro_functor(INNAME="dot", INFUNC="a * b", variants="d", all_pairs=True)
@scan(identity=0, variants="d")
def running(a, b):
    return a + b
"""


def is_accepted(name, role):
    try:
        check_identifier(name, role, None)
    except FunctorError:
        return False
    return True


@pytest.fixture
def macros(generate, project, tmp_path):
    """The object-like and the function-like macros that a generated file sees."""

    def of(file):
        assert generate(EVERYTHING).returncode == 0
        command = [*project.cxx, "-dM", "-x", "c++"]
        if file.endswith(".cu"):
            if not shutil.which("nvcc"):
                pytest.skip("no nvcc")
            command = ["nvcc", "-std=c++17", f"-I{project.root}/src", "-Xcompiler=-dM"]
        listing = project.succeed(*command, "-E", tmp_path / "out" / file)
        found = re.findall(r"^#define ([A-Za-z]\w*)(\(?) ?(.*)", listing, re.MULTILINE)
        objects = {name for name, paren, text in found if not paren and text != name}
        assert "SIZE_MAX" in objects
        return objects, {name for name, paren, _ in found if paren}

    return of


@pytest.mark.parametrize("file", ["mvr_mine.hpp", "mvr_mine.cpp", "mvr_mine_cuda.cu"])
def test_no_argument_keeps_the_name_of_a_macro(macros, file):
    objects, _ = macros(file)
    assert {n for n in objects if is_accepted(n, "parameter") and not may_be_macro(n)} == set()


def test_no_name_of_the_cxx_interface_is_a_macro(macros):
    objects, functions = macros("mvr_mine.hpp")
    assert {name for name in objects if is_accepted(name, "result")} == set()
    assert {name for name in objects | functions if is_accepted(name, "functor")} == set()


def test_only_true_macros_are_refused(macros):
    objects, functions = macros("mvr_mine.hpp")
    if "CLONE_PIDFD" not in objects:
        pytest.skip("the lists are those of a recent glibc and libstdc++")
    assert OBJECT_MACROS - objects == set()
    assert FUNCTION_MACROS - functions == set()


def test_a_refusal_names_the_cause():
    with pytest.raises(FunctorError, match="'alloca' as the name of a functor: it is a macro"):
        macro_functor(INNAME="alloca", INFUNC="a")
    with pytest.raises(FunctorError, match="'EIO' as the name of a result: it is a macro"):

        @functor
        def f(x: In):
            return {"EIO": Sum(x)}


def test_such_names_compile(generate, project, tmp_path):
    text = """
from mvreduce import *
@functor(variants="d")
def RMS(EIO: Real, SIZE_MAX: In, arg_EIO: In, P_tmpdir: InOut, CHAR_BIT: Real):
    P_tmpdir += EIO * SIZE_MAX + CHAR_BIT
    return {"ERR": Sum(arg_EIO), "alloca": Max(SIZE_MAX), "cudaStreamDefault": Min(SIZE_MAX)}
"""
    assert generate(text, "--no-cuda").returncode == 0
    (tmp_path / "use.cpp").write_text(
        '#include "out/mvr_mine.hpp"\n#include "out/mvr_mine.cpp"\n'
        "double use(const mvr::Context &c, mvr::Vectors<double> x) {\n"
        "  return mvr::RMS(c, 1.0, x, x, x, 2.0).ERR[0];\n}\n"
    )
    project.succeed(*project.cxx, "-fsyntax-only", tmp_path / "use.cpp")
