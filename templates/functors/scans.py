"""Scans."""

from math import inf

from mvreduce import Value, maximum, minimum, scan

ORDERED = "s d i32 u32 i64"


@scan(identity=0, variants="s d c z i32 u32 i64")
def scan_sum(so_far: Value, x: Value) -> Value:
    """The running sum. Integers wrap around."""
    return so_far + x


@scan(identity=inf, variants=ORDERED)
def scan_min(so_far: Value, x: Value) -> Value:
    """The running minimum, which is NaN from the first NaN on."""
    return minimum(so_far, x)


@scan(identity=-inf, variants=ORDERED)
def scan_max(so_far: Value, x: Value) -> Value:
    """The running maximum, which is NaN from the first NaN on."""
    return maximum(so_far, x)
