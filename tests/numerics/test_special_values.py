"""Zero coefficients, signed zeros and sums of parts that overflow, in the shipped functors."""

import contextlib
import itertools
from fractions import Fraction

import numpy as np
import pytest

from mvreduce.testing.library import Layout

# A functor, its coefficients that are not 2, and the vectors that those leave unused.
UNUSED = [
    ("scale", {"a": 0}, "x"),
    ("axpy", {"a": 0}, "x"),
    ("xpay", {"a": 0}, "y"),
    *((name, {"a": 0}, "x") for name in ("axpby", "axpby_norm2", "combine_norm2")),
    *((name, {"b": 0}, "y") for name in ("axpby", "axpby_norm2", "combine_norm2")),
    ("axpby", {"a": 0, "b": -0.0}, "x y"),
    ("scale_combine_norm2", {"a": 0}, "x"),
    ("axpy_dotc", {"a": 0}, "x"),
    ("bicgstab_update", {"a": 0}, "x"),
    ("bicgstab_update", {"b": 0}, "w"),
    ("cg_update", {"alpha": 0}, "p ap"),
    ("cg_flexible_update", {"a": 0}, "x"),
    ("cg3_first_step", {"gamma": 0}, "ar"),
    ("cg3_step", {"gamma": 0}, "ar"),
    ("cg3_step", {"rho": 0}, "ar"),
    ("cg3_step", {"rho": 1}, "x_old r_old"),
]
# The same, where the vector does still reach an output. The last word names one that it must not.
PARTLY_UNUSED = [
    ("scale_combine_norm2", {"b": 0}, "x", "z"),
    ("axpy_redot", {"a": 0}, "x", "y"),
    ("bicgstab_update", {"b": 0}, "y", "z"),
    ("cg3_first_step", {"gamma": 0}, "r", "x"),
    ("cg3_step", {"gamma": 0}, "r", "x"),
    ("cg3_step", {"rho": 0}, "x r", "x r rr"),
]


def outputs(library, instance, coefficients, vectors, n=37):
    """The written vectors and the results. The coefficients not given are 2, the vectors 3."""
    arguments = {
        p.name: np.full((1, n), vectors.get(p.name, 3), p.storage.dtype)
        if p.is_vector
        else np.full(1, coefficients.get(p.name, 2), p.kind.dtype)
        for p in instance.parameters
    }
    results = library.call(instance, list(arguments.values()), Layout(1, 0))
    return {vector.name: arguments[vector.name] for vector in instance.written} | results


@pytest.mark.parametrize("case", UNUSED + PARTLY_UNUSED, ids=str)
def test_a_zero_coefficient_leaves_its_vector_unused(library, instances, case):
    name, coefficients, unused, *kept = case
    modes = (contextlib.nullcontext, library.reproducible)
    for variant, mode, poison in itertools.product("sdcz", modes, (np.nan, -np.inf)):
        instance = instances[f"{name}_{variant}"]
        with mode():
            clean = outputs(library, instance, coefficients, {})
            got = outputs(library, instance, coefficients, dict.fromkeys(unused.split(), poison))
        for key in kept[0].split() if kept else clean:
            assert np.isfinite(got[key]).all()
            assert got[key].tobytes() == clean[key].tobytes()


@pytest.mark.parametrize("variant", "sdcz")
def test_the_other_term_is_exact_beside_a_zero_coefficient(library, instances, variant):
    def y(name, coefficients, **vectors):
        return outputs(library, instances[f"{name}_{variant}"], coefficients, vectors)["y"].real

    assert (y("axpby", {"b": 0}, x=1, y=np.nan) == 2).all()
    assert (y("axpby", {"a": 0}, x=np.nan, y=5) == 10).all()
    assert np.signbit(y("axpy", {"a": 0}, y=-0.0)).all()
    assert not np.signbit(y("axpby", {"a": 0, "b": 0}, x=-1, y=-1)).any()
    assert np.isnan(y("axpy", {"a": 5e-324}, x=np.nan)).all()


@pytest.mark.parametrize(("variant", "large"), [("z", 2.0**511), ("fc", 2.0**63)])
@pytest.mark.parametrize("a", [0, 2])
def test_products_that_cancel_within_each_term_do_not_overflow(
    library, instances, variant, large, a
):
    is_small = np.arange(1003) % 7 == 0
    x = np.where(is_small, 1 + 2j, large + large * 1j)
    y = np.where(is_small, 3 + 4j, large - large * 1j)
    vectors = {"x": x, "y": y - a * x}
    got = outputs(library, instances[f"axpy_redot_{variant}"], {"a": a}, vectors, len(x))
    assert got["result"] == 11 * is_small.sum()


def test_the_product_in_an_update_has_the_range_of_a_double(library, instances):
    def product(variant, y, z):
        vectors = {"x": 0, "y": y, "z": z}
        return outputs(library, instances[f"axpy_dotc_{variant}"], {}, vectors, 1003)["result"]

    assert product("fc", 2.0**63, 2.0**63 + 2.0**62 * 1j) == 1003 * 2.0**126 * (1 - 0.5j)
    one_is_infinite = np.where(np.arange(1003) == 300, np.inf, 1)
    assert product("z", one_is_infinite, 1 + 1j) == complex(np.inf, -np.inf)


def test_iamax_orders_sums_of_parts_over_the_whole_range(library, instances):
    most, normal = np.finfo(float).max, np.finfo(float).tiny
    parts = [0, 5e-324, 1e-323, 1.5e-323, normal, 0.5, 0.5 + 2**-52, 1, 1e308, 1.5e308, most]
    values = [complex(re, -im) for re in parts for im in parts]
    x = np.array(list(itertools.product(values, repeat=2)))

    def size(z):
        """The sum of the parts, rounded to 53 bits with no limit on the exponent."""
        exact = Fraction(z.real) - Fraction(z.imag)
        return Fraction(float(exact / 4)) * 4 if exact > 1 else Fraction(float(exact))

    sizes = {z: size(z) for z in values}
    got = library.call(instances["iamax_z"], [x], Layout(1, 2))["result"]
    assert got.tolist() == [int(sizes[b] > sizes[a]) for a, b in x.tolist()]


def test_iamax_puts_infinity_above_finite_sums_and_nan_above_all(call):
    huge = complex(1.7e308, 1.7e308)
    assert call("iamax_z", [huge, np.inf, complex(np.inf, np.inf)])["result"] == 1
    assert call("iamax_z", [huge, np.inf, complex(0, np.nan), np.nan])["result"] == 2


@pytest.mark.parametrize("variant", "sd")
@pytest.mark.parametrize("n", [2, 19, 70001])
def test_minus_zero_is_less_than_zero_in_any_order(call, variant, n):
    def both(values):
        found = [call(f"{name}_{variant}", values) for name in ("bounds", "stats")]
        found.append({key: call(f"{key}_{variant}", values)["result"] for key in ("min", "max")})
        return {(str(one["min"]), str(one["max"])) for one in found}

    for place, (one, others, wanted) in itertools.product(
        (0, n // 2, n - 1),
        [
            (-0.0, -1, ("-1.0", "-0.0")),
            (-0.0, 1, ("-0.0", "1.0")),
            (-0.0, 0.0, ("-0.0", "0.0")),
            (0.0, -0.0, ("-0.0", "0.0")),
        ],
    ):
        values = np.full(n, others, float)
        values[place] = one
        assert both(values) == {wanted}
    assert str(call(f"norm_inf_{variant}", np.full(n, -0.0))["result"]) == "0.0"


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(("name", "winner"), [("scan_max", 0.0), ("scan_min", -0.0)])
def test_scans_order_the_zeros(library, scans, dtype, name, winner):
    x = np.full((1, 70001), -winner, dtype)
    x[0, 30000] = winner
    library.call_scan(scans[f"{name}_{'s' if dtype == 'float32' else 'd'}"], x, x, Layout(1, 0), 0)
    assert (np.signbit(x[0, :30000]) != np.signbit(winner)).all()
    assert (np.signbit(x[0, 30000:]) == np.signbit(winner)).all()
