from mvreduce import In, Sum, Value, functor


@functor(variants="d")
def kinetic_energy(mass: In, speed: In) -> Value:
    """Half the sum of mass times squared speed."""
    return Sum(mass * speed**2) / 2
