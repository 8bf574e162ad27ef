"""Results against exact rational arithmetic, on inputs that Hypothesis chooses."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

repeatably = settings(max_examples=150, derandomize=True, deadline=None, database=None)
finite = st.floats(allow_nan=False, allow_infinity=False)
LARGEST = Fraction(np.finfo(float).max)


@st.composite
def cancelling(draw):
    """Terms, most of them again with the other sign, in any order."""
    exponent, spread = draw(st.integers(-1074, 1023)), draw(st.sampled_from([1, 30, 150]))
    sizes = st.integers(exponent - spread, exponent)
    terms = draw(st.lists(st.builds(math.ldexp, st.floats(-1, 1), sizes), min_size=1, max_size=30))
    return draw(st.permutations(terms + [-term for term in terms[2:]]))


def exact_variance(values):
    terms = list(map(Fraction, values))
    mean = sum(terms) / len(terms)
    return sum((term - mean) ** 2 for term in terms) / len(terms)


@repeatably
@given(values=cancelling() | st.lists(finite, min_size=1))
def test_a_reproducible_sum_is_within_its_bound(library, call, values):
    exact = sum(map(Fraction, values))
    with library.reproducible():
        got = call("sum_d", values)["result"]
        assert call("sum_d", sorted(values))["result"] == got
    dropped = len(values) * Fraction(max(map(abs, values))) / 2**80
    if math.isinf(got):
        assert abs(exact) + dropped > LARGEST
    else:
        assert abs(Fraction(got) - exact) <= dropped + Fraction(abs(got)) / 2**53


@pytest.mark.parametrize("condition", [1e8, 1e16, 1e22])
def test_a_long_ill_conditioned_sum(library, call, condition):
    random = np.random.default_rng(1)
    large = random.uniform(-1, 1, 50000) * condition ** random.uniform(0, 1, 50000)
    values = random.permutation([*large, *-large, *random.uniform(-1, 1, 9)])
    with library.reproducible():
        got = call("sum_d", values)["result"]
    error = abs(Fraction(got) - sum(map(Fraction, values)))
    assert error <= len(values) * abs(values).max() / 2**80 + abs(got) / 2**53


@repeatably
@given(st.lists(st.integers(-(2**53), 2**53), min_size=1), st.integers(-1074, 900))
def test_a_sum_that_the_bins_hold_is_correctly_rounded(library, call, integers, exponent):
    values = [math.ldexp(k, exponent + 9 * (i % 4)) for i, k in enumerate(integers)]
    with library.reproducible():
        assert call("sum_d", values)["result"] == float(sum(map(Fraction, values)))


@repeatably
@given(values=cancelling() | st.lists(st.floats(-1e307, 1e307), min_size=1, max_size=30))
def test_a_reproducible_norm(library, call, values):
    with library.reproducible():
        got = call("nrm2_d", values)["result"]
    assert got == pytest.approx(math.hypot(*values), rel=2**-51, abs=5e-324)


@pytest.mark.parametrize("reproducible", [False, True])
@repeatably
@given(
    offset=st.floats(-1e18, 1e18),
    noise=st.lists(st.floats(-1e3, 1e3), min_size=1, max_size=80),
    exponent=st.integers(-300, 400),
)
def test_the_variance_under_any_offset(library, call, reproducible, offset, noise, exponent):
    values = [math.ldexp(offset + x, exponent) for x in noise]
    if reproducible:
        with library.reproducible():
            got = call("stats_d", values)["variance"]
    else:
        got = call("stats_d", values)["variance"]
    wanted = float(exact_variance(values))
    assert got == pytest.approx(wanted, rel=2e-15 if reproducible else 1e-12, abs=1e-300)


@pytest.mark.parametrize(("variant", "dtype"), [("i32", "i4"), ("u32", "u4"), ("i64", "i8")])
@repeatably
@given(data=st.data())
def test_integers_over_their_whole_range(call, variant, dtype, data):
    limits = np.iinfo(dtype)
    values = data.draw(st.lists(st.integers(int(limits.min), int(limits.max)), min_size=1))
    assert call(f"sum_{variant}", values)["result"] == (sum(values) + 2**63) % 2**64 - 2**63
    assert call(f"mean_{variant}", values)["result"] == float(sum(values)) / len(values)
    assert call(f"bounds_{variant}", values) == {"min": min(values), "max": max(values)}
    assert call(f"argmin_{variant}", values)["result"] == values.index(min(values))


@pytest.mark.parametrize(("variant", "width"), [("s", 32), ("d", 64)])
@repeatably
@given(data=st.data())
def test_extremes_of_any_floats(call, variant, width, data):
    values = np.array(data.draw(st.lists(st.floats(width=width), min_size=1)))
    largest = max(values, key=lambda value: (np.isnan(value), value, not np.signbit(value)))
    np.testing.assert_equal(call(f"max_{variant}", values)["result"], largest)
    assert call(f"argmax_{variant}", values)["result"] == values.argmax()
    assert call(f"argmin_{variant}", values)["result"] == values.argmin()
    assert call(f"iamax_{variant}", values)["result"] == abs(values).argmax()
