"""The mathematical functions against NumPy at their edges, and where the docs promise otherwise."""

import itertools
import shutil
from pathlib import Path

import numpy as np
import pytest

from mvreduce.codegen.instance import Instance
from mvreduce.loading import load
from mvreduce.testing.checking import open_library
from mvreduce.testing.library import Layout

SOURCE = Path(__file__).with_name("edges.py")
INSTANCES = {
    f"{defined.name.removeprefix('edge_')}_{variant.suffix}": Instance(defined, variant)
    for defined in load(SOURCE).definitions
    for variant in defined.variants
}
LEAST, NORMAL, MOST = 5e-324, np.finfo(float).tiny, np.finfo(float).max
FEW = [0, LEAST, 0.5, 1, 2, 3, 1e308, np.inf]
MANY = [*FEW, 3 * LEAST, 1e-310, NORMAL, 1e-200, 1e-10, 0.1, 0.6, 0.8, 1 - 2**-53, 1 + 2**-52]
MANY += [np.pi / 2, np.pi, 19, 21, 355, 372, 709, 709.78, 709.79, 710, 710.4, 710.5, 711, 745]
MANY += [746, 1420, 1450, 1500, 2**53, 1e22, 1e154, 1e155, 1e200, MOST]
ULPS = 16  # CUDA allows itself 2 in a real function, and a complex one multiplies up to five


@pytest.fixture(scope="module")
def compiled(project, backend, tmp_path_factory):
    source = Path(shutil.copy(SOURCE, tmp_path_factory.mktemp(backend)))
    return open_library(str(project.compile(source, backend, flags=["-O1"])), backend)


def operands(sizes, arity, is_complex):
    """Every combination of these sizes with both signs, and NaN."""
    reals = [*map(float, sizes), *(-float(size) for size in sizes), np.nan]
    rows = np.array(list(itertools.product(reals, repeat=arity * (1 + is_complex))))
    return list((rows.view(complex) if is_complex else rows).T.copy())


def reference(name, *x):
    """NumPy's value, or what docs/numerics.md promises instead."""
    value = getattr(np, name)(*x)
    if name in ("absolute", "hypot"):
        return np.where(np.isnan(x).any(0), np.nan, value)
    if name in ("maximum", "minimum"):  # of two zeros, NumPy takes either
        negative = (np.all if name == "maximum" else np.any)(np.signbit(x), 0)
        return np.where(x[0] == x[1], np.copysign(value, np.where(negative, -1, 1)), value)
    if name == "multiply" and value.dtype == complex:  # NumPy may fuse these
        a, b = x
        value.real = a.real * b.real - a.imag * b.imag
        value.imag = a.real * b.imag + a.imag * b.real
    return value


def rounding(name, x, value):
    """How far each part of the value may be off: infinitely, where NumPy is no guide."""
    error = ULPS * np.spacing(np.minimum(abs(parts(value)), MOST / 2))
    if value.dtype == complex and name == "divide":
        # NumPy takes the reciprocal of the divisor, which overflows if that is subnormal.
        error[(abs(x[1]) < NORMAL) & (x[1] != 0)] = np.inf
    if value.dtype == complex and name == "power":
        error[(abs(x[0]) == LEAST) & (x[1] == -1)] = np.inf  # the same division
        # The rounding of the logarithm is an error of the phase, which large exponents magnify.
        phase = ULPS * 2**-52 * abs(x[1] * np.log(x[0]))
        is_ordinary = np.isfinite(x).all(0) & (x[0] != 0)
        spread = np.where(phase < 1, phase * np.minimum(abs(value), MOST), np.inf)
        error += np.where(is_ordinary & ~np.isnan(spread), spread, 0)[:, None]
    return error


def parts(values):
    return np.stack([values.real, values.imag], -1)


@pytest.mark.parametrize("key", [key for key in INSTANCES if not key.startswith("site")])
def test_agrees_with_numpy(compiled, key):
    name, variant = key.rsplit("_", 1)
    arity, is_complex = getattr(np, name).nin, variant == "z"
    x = operands(FEW if is_complex and arity == 2 else MANY, arity, is_complex)
    z = np.zeros_like(x[0])
    compiled.call(INSTANCES[key], [array[None] for array in (*x, z)], Layout(1, 0))

    with np.errstate(all="ignore"):
        value = reference(name, *x)
        got, wanted, error = parts(z), parts(value), rounding(name, x, value)
        close = abs(got - wanted) <= error
    same_sign = np.signbit(got) == np.signbit(wanted)
    right = np.where(got == wanted, same_sign, close) | (np.isnan(got) & np.isnan(wanted))
    wrong = np.flatnonzero(~(right | np.isinf(error)).all(-1))
    assert not len(wrong), [([a[i].item() for a in x], z[i], value[i]) for i in wrong[:10]]


@pytest.mark.parametrize("variant", "sd")
def test_sites_order_the_zeros(compiled, variant):
    instance = INSTANCES[f"site_extremes_{variant}"]
    x = np.array(list(itertools.product([0.0, -0.0], repeat=6)), instance.variant.dtype)
    got = compiled.call(instance, [x], Layout(1, 6))
    assert np.signbit(got["low"]).tolist() == np.signbit(x).any(1).tolist()
    assert np.signbit(got["high"]).tolist() == np.signbit(x).all(1).tolist()
