"""Copies from any variant to any other. The last suffix is that of the source."""

from typing import Annotated

from mvreduce import In, Out, functor


def define_copy_to(target: str, family: list[str]) -> None:
    def convert(x: In, y: Annotated[Out, target]) -> None:
        y[:] = x

    convert.__doc__ = f"Copy x to a y of the variant {target}."
    sources = [source for source in family if source != target]
    functor(name=f"copy_to_{target}", variants=sources)(convert)


for family in (["s", "d", "h", "bf"], ["c", "z", "ch", "qz", "qc", "qh"]):
    for target in family:
        define_copy_to(target, family)
