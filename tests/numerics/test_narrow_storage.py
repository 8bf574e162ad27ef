"""What 16-bit storage and float arithmetic promise at their edges, and what an order refuses."""

import math
from fractions import Fraction

import numpy as np
import pytest

LARGEST, TINIEST = np.finfo("f4").max, np.finfo("f4").smallest_subnormal


def in_fixed_point(raw, sites):
    """Stores sites of 24 floats in qh. Gives their integers, their scales, and what loads."""
    count = len(sites)
    field, loaded = np.zeros(13 * count, np.uint32), np.zeros((count, 24), "f4")
    assert raw("copy_to_qh_c", 12 * count, np.array(sites, "f4"), 1, 0, field, 1, 0, 1) is None
    assert raw("copy_to_c_qh", 12 * count, field, 1, 0, loaded, 1, 0, 1) is None
    integers = field[: 12 * count].view("i2").reshape(3, count, 8).swapaxes(0, 1)
    return integers.reshape(count, 24), field[12 * count :].view("f4"), loaded


def test_a_site_of_zeros_has_the_scale_zero(raw):
    integers, scales, loaded = in_fixed_point(raw, [[0.0] * 24, [-0.0] * 24])
    assert not integers.any()
    assert scales.tobytes() == bytes(8)
    assert not loaded.any()


@pytest.mark.parametrize("value", [math.inf, -math.inf, math.nan])
def test_a_value_that_is_not_finite_makes_its_site_nan(raw, value):
    sites = np.ones((25, 24))
    np.fill_diagonal(sites, value)
    integers, scales, loaded = in_fixed_point(raw, sites)
    assert not integers[:24].any()
    assert np.isnan(scales[:24]).all()
    assert np.isnan(loaded[:24]).all()
    np.testing.assert_allclose(loaded[24], 1, 1e-7)


def test_the_fused_norm_sees_a_site_that_overflows(raw):
    y = np.zeros(13, np.uint32)
    y[0], y[12] = 32767, np.float32(1e34).view(np.uint32)
    a, yy = np.array([1e3]), np.zeros(1)
    assert (
        raw("cg_flexible_update_qh", 12, a, 0, y.copy(), 1, 0, y, 1, 0, 1, yy, np.zeros(1)) is None
    )
    assert np.isnan([yy[0], y.view("f4")[12]]).all()


def test_each_value_is_within_half_a_step_at_every_size(raw):
    """From the smallest subnormal to the largest float."""
    random = np.random.default_rng(0)
    sizes = [*np.ldexp(random.uniform(0.5, 1, 277), np.arange(-148, 129)).clip(0, LARGEST), LARGEST]
    sites = (np.array(sizes)[:, None] * random.uniform(-1, 1, (len(sizes), 24))).astype("f4")
    sites[:, 5] = sizes
    integers, scales, loaded = in_fixed_point(raw, sites)
    steps = scales.astype(float)[:, None]
    assert (abs(integers * steps - sites) <= 0.505 * steps).all()
    assert (steps[:, 0] <= sites[:, 5] / np.float64(32766.99) + 1.5 * float(TINIEST)).all()
    assert np.isfinite(loaded).all()
    assert (loaded[:, 5] > 0).all()


def test_subnormals_of_few_digits_are_kept_exactly(raw):
    site = np.arange(-12, 12) * TINIEST
    np.testing.assert_array_equal(in_fixed_point(raw, [site])[2], [site.astype("f4")])


def test_halves_round_as_numpy_does(raw):
    every = np.arange(1 << 16, dtype=np.uint16)
    floats = np.zeros(every.size, "f4")
    assert raw("copy_to_s_h", every.size, every, 1, 0, floats, 1, 0, 1) is None
    np.testing.assert_array_equal(floats, every.view("f2"))
    with np.errstate(all="ignore"):
        ties = floats[:-1] / 2 + floats[1:] / 2
        values = np.concatenate(
            [ties, np.nextafter(ties, 0), np.nextafter(ties, 2 * ties), [7e4]], dtype="f4"
        )
        halves = np.zeros(values.size, "f2")
        assert raw("copy_to_h_s", values.size, values, 1, 0, halves, 1, 0, 1) is None
        np.testing.assert_array_equal(halves, values.astype("f2"))


def test_bfloat16_rounds_to_the_nearest_even(raw):
    uppers = np.arange(0x7F80, dtype=np.uint32)
    for lower, step in [(0, 0), (0x7FFF, 0), (0x8000, uppers % 2), (0x8001, 1)]:
        got = np.zeros(uppers.size, np.uint16)
        assert raw("copy_to_bf_s", got.size, uppers << 16 | lower, 1, 0, got, 1, 0, 1) is None
        np.testing.assert_array_equal(got, uppers + step)
    nans, got = np.array([0x7F800001, 0xFFFFFFFF], np.uint32), np.zeros(2, np.uint16)
    assert raw("copy_to_bf_s", 2, nans, 1, 0, got, 1, 0, 1) is None
    assert (got & 0x7FFF > 0x7F80).all()


@pytest.mark.parametrize("exponent", [-133, -100, -70, -40, 0, 62, 70, 127])
def test_norms_and_sums_are_not_limited_by_the_range_of_a_float(call, exponent):
    size, n = 2.0**exponent, 4800
    wanted = {"norm2": n * size**2, "nrm2": n**0.5 * size, "norm1": n * size, "norm_inf": size}
    for name, value in (wanted | {"asum": n * size, "sum": n * size}).items():
        assert call(f"{name}_bf", [size] * n)["result"] == pytest.approx(value, 1e-6, 0), name
    for name, value in wanted.items():
        assert call(f"{name}_qh", [1j * size] * n)["result"] == pytest.approx(value, 1e-4, 0), name


def test_a_modulus_in_float_has_a_correctly_rounded_root(raw):
    random = np.random.default_rng(7)
    parts = random.uniform(-2, 2, (100_000, 2)) * 2.0 ** random.integers(-24, 15, (100_000, 1))
    parts = np.append(parts, [[0, 0], [np.inf, 1], [np.nan, 1]], 0).astype("f2")
    result = np.zeros(len(parts))
    assert raw("norm1_ch", 1, parts, 1, 1, len(parts), result) is None
    np.testing.assert_array_equal(result, np.sqrt(np.square(parts.astype("f4")).sum(1)))


def test_the_error_of_a_sum_does_not_grow_with_n(raw):
    n, result = 1 << 24, np.zeros(1)
    x = np.full(n, 0.1, "f2")
    assert raw("dotc_h", n, x, 1, 0, x, 1, 0, 1, result) is None
    assert result[0] == pytest.approx(n * Fraction(float(x[0])) ** 2, 1e-6)


@pytest.mark.parametrize(
    ("n", "offset", "inc", "stride", "cause"),
    [
        (47, 0, 1, 52, "n is 47, which is not a whole number of sites of 12"),
        (48, 0, 2, 104, "x_inc must be 1 in its variant's order, not 2"),
        (48, 0, -1, 52, "x_inc must be 1"),
        (48, 4, 1, 52, "x is not aligned to 16 bytes"),
        (48, 0, 1, 48, "x_stride is 48, but a vector and its scales take 52 elements"),
        (48, 0, 1, 53, "x_stride is 53, which leaves vectors not aligned to 16 bytes"),
    ],
)
def test_what_an_order_cannot_take_is_refused(raw, n, offset, inc, stride, cause):
    field = np.arange(400, dtype=np.uint32)
    assert cause in raw("fill_qh", n, np.ones(1, complex), 0, (field, offset), inc, stride, 2)
    np.testing.assert_array_equal(field, np.arange(400))


def test_a_vector_may_not_overlap_the_scales_of_another(raw):
    field = np.zeros(200, np.uint32)
    assert "overlaps" in raw("copy_qh", 48, field, 1, 0, (field, 4 * 48), 1, 0, 1)
    assert raw("copy_qh", 48, field, 1, 0, (field, 4 * 52), 1, 0, 1) is None


def test_an_order_cannot_be_changed_in_place(raw):
    field = np.zeros(48, complex)
    assert "need the same type" in raw("copy_to_qz_z", 48, field, 1, 0, field, 1, 0, 1)
