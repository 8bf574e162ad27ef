"""Seeded random INFUNC expressions have the values that a C compiler gives them."""

import ctypes
import os
import random
import re

import numpy as np
import pytest

from mvreduce.loading import load

COUNT = 150  # for each variant
NUMBERS = """0 1 2 3 7 10 010 017 0x1F 0XaL 3u 2l 5LL 0x80000000 4294967295U 3000000000 16777217
    0.5 2. .25 1e1 0.1 0.1f 3.f 1e-2F 0x1.8p1 0x1p-3f""".split()
FORMS = [
    *(f"{{0}} {sign} {{1}}" for sign in "+ - * < > <= >= == != && ||".split()),
    *(f"({{0}}) {sign} ({{1}})" for sign in "+-*"),
    *["({0}) / (({1}) ? ({1}) : 3)", "({0}) / 4", "-({0}) / 3", "1 / ({0} ? 2 : {1} ? 4 : 8.)"] * 3,
    *["({0} ? {1} : {2})", "(1 ? {0} : {1}) / 2", "- {0}", "+ {0}", "!{0}", "NEG({0})"],
    *(f"{name}({{0}}) / 2" for name in "abs fabs floor ceil sqrt log exp atan tanh log1p".split()),
    *(f"{name}({{0}}, {{1}}) / 2" for name in "fmax fmin pow hypot MULTT MULTD ADD".split()),
    *["pow({0}, 2) / 3", "1 / pow(2, {0})", "copysign({0}, -1) / 2"],
]
KNOWN = [
    "MULTD(a, 1/pow(2,10)) + b",
    "a * (floor(2.5) / 4) + b",
    "a + b * (1.0f / 3)",
    "a / 010 + b",
]
PRELUDE = """
#include <math.h>
#define abs(x) _Generic((x), float: fabsf(x), double: fabs(x), default: (x) < 0 ? -(x) : (x))
#define NEG(x) (-(x))
#define ADD(x, y) ((x) + (y))
#define MULTT(x, y) ((x) * (y))
#define MULTD(x, y) ((x) * (y))
"""
TEMPLATE = 'extern "C" double INNAME(term)(Tgpu a, Tgpu b) { return INFUNC(a, b); }\n'
VARIANTS = {
    "d": ("double", ctypes.c_double, [(0.3, -1.7), (-2.5, 2.0), (7.0, 7.0), (0.0, 0.6)]),
    "i64": ("long", ctypes.c_int64, [(3, -7), (-9, 2), (5, 5), (0, 11)]),
}


def expression(draw, depth):
    if depth == 0 or draw.random() < 0.15:
        return draw.choice(NUMBERS if draw.random() < 0.65 else "ab")
    return draw.choice(FORMS).format(*(expression(draw, depth - 1) for _ in range(3)))


def expressions(seed):
    """Each names b, so that every functor has two vectors."""
    draw = random.Random(seed)
    drawn = (expression(draw, 3) for _ in range(COUNT))
    return KNOWN + [text if re.search(r"\bb\b", text) else f"({text}) * !!b" for text in drawn]


SEED = "0"
CASES = {
    f"f{variant}n{i}": (variant, text)
    for variant in VARIANTS
    for i, text in enumerate(expressions(SEED + variant))
}


@pytest.fixture(scope="module")
def folder(project, tmp_path_factory):
    """libboth.so has each expression twice: as the generator wrote it, and as plain C."""
    folder = tmp_path_factory.mktemp("macros")
    definitions, functions = ["from mvreduce import macro_functor"], [PRELUDE]
    for name, (variant, text) in CASES.items():
        definitions.append(f"macro_functor(INNAME={name!r}, INFUNC={text!r}, variants={variant!r})")
        functions.append(
            "double {0}({1} a, {1} b) {{ return {2}; }}".format(name, VARIANTS[variant][0], text)
        )
    (folder / "drawn.py").write_text("\n".join(definitions))
    (folder / "plain.c").write_text("\n".join(functions))
    (folder / "terms.cpp.j2").write_text(TEMPLATE)
    options = ["-o", ".", "--no-cuda", "--template", "terms.cpp.j2"]
    project.succeed(*project.generator, "drawn.py", *options, cwd=folder)
    c = [os.environ.get("CC", "cc"), "-std=c11", "-w", "-fwrapv", "-fPIC", "-c", "plain.c"]
    project.succeed(*c, cwd=folder)
    linked = ["mvr_drawn_terms.cpp", "plain.o", "-shared", "-fPIC", "-o", "libboth.so"]
    project.succeed(*project.cxx, "-w", "-include", "mvr_drawn_functors.hpp", *linked, cwd=folder)
    return folder


def values(folder, symbol, variant):
    _, ctype, pairs = VARIANTS[variant]
    function = ctypes.CDLL(str(folder / "libboth.so"))[symbol]
    function.restype = ctypes.c_double
    return [function(ctype(a), ctype(b)) for a, b in pairs]


def test_generated_code_agrees_with_c(folder):
    for name, (variant, text) in CASES.items():
        got = values(folder, f"{name}_{variant}_term", variant)
        np.testing.assert_allclose(got, values(folder, name, variant), 1e-12, err_msg=text)


def test_the_reference_of_emitted_tests_agrees_with_c(folder):
    for functor in load(folder / "drawn.py").definitions:
        variant, text = CASES[functor.name]
        got = [functor(np.array([a]), np.array([b])) for a, b in VARIANTS[variant][2]]
        np.testing.assert_allclose(got, values(folder, functor.name, variant), 1e-12, err_msg=text)
