"""Contractions of lattice fields, for correlators. A vector is usually one time slice."""

from mvreduce import In, Project, Site, Sum, Value, Weights, conj, functor

WILSON_VARIANTS = "c z qz qc qh"


def spin_pairs(x: Value, y: Value) -> Value:
    transposed: Value = y.T
    return conj(x) @ transposed


@functor(variants=WILSON_VARIANTS)
def spin_channels(x: Site[In, 4, 3], y: Site[In, 4, 3]) -> Value:
    """Entry (a, b) is the sum of conj(x[a, c]) y[b, c] over the colours and the sites.

    In any basis, the channel of a gamma matrix G is then the sum of G[a, b] times entry (a, b).
    """
    return Sum(spin_pairs(x, y))


@functor(variants=WILSON_VARIANTS)
def projected_spin_channels(x: Site[In, 4, 3], y: Site[In, 4, 3], phases: Weights) -> Value:
    """spin_channels at each momentum."""
    return Project(spin_pairs(x, y), phases)
