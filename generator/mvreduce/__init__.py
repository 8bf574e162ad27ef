"""The language of functor files. These names are the package's whole public interface."""

from .errors import FunctorError
from .functions import abs2, arccos, arcsin, arctan, arctan2, ceil, conj, copysign, cos, cosh, exp, expm1, floor, hypot, imag, index, isfinite, isinf, isnan, log, log1p, log2, log10, maximum, minimum, real, sign, sin, sinh, sqrt, tan, tanh, where
from .macro import macro_functor
from .reductions import Max, Mean, Min, Norm, Reduce, Sum, site_max, site_min, site_sum
from .symbols import Double, In, InOut, Out, Real, Scalar, Value
from .tracing import functor

__all__ = ['Double', 'FunctorError', 'In', 'InOut', 'Max', 'Mean', 'Min', 'Norm', 'Out', 'Real', 'Reduce', 'Scalar', 'Sum', 'Value', 'abs2', 'arccos', 'arcsin', 'arctan', 'arctan2', 'ceil', 'conj', 'copysign', 'cos', 'cosh', 'exp', 'expm1', 'floor', 'functor', 'hypot', 'imag', 'index', 'isfinite', 'isinf', 'isnan', 'log', 'log10', 'log1p', 'log2', 'macro_functor', 'maximum', 'minimum', 'real', 'sign', 'sin', 'sinh', 'site_max', 'site_min', 'site_sum', 'sqrt', 'tan', 'tanh', 'where']
