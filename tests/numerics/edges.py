"""Each mathematical function as a functor, for test_edges.py."""

import numpy as np

from mvreduce import In, Max, Min, Out, functor, site_max, site_min

COMPLEX = "sqrt exp log sin cos tan sinh cosh tanh absolute"
REAL = "arcsin arccos arctan floor ceil log2 log10 log1p expm1 sign"
COMPLEX_PAIRS = "add subtract multiply divide power"
REAL_PAIRS = "hypot arctan2 copysign floor_divide remainder maximum minimum"


def define(name, variants):
    function = getattr(np, name)

    def of_one(x: In, z: Out):
        z[:] = function(x)

    def of_two(x: In, y: In, z: Out):
        z[:] = function(x, y)

    functor(name=f"edge_{name}", variants=variants)(of_one if function.nin == 1 else of_two)


for name in f"{COMPLEX} {COMPLEX_PAIRS}".split():
    define(name, "d z")
for name in f"{REAL} {REAL_PAIRS}".split():
    define(name, "d")


@functor(variants="s d")
def site_extremes(x: In):
    return {"low": Min(site_min(x, 3)), "high": Max(site_max(x, 3))}
