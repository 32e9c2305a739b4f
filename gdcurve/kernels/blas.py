"""SciPy's BLAS and LAPACK routines, callable from kernels with Fortran's argument lists.

numba's own wrappers copy and allocate on every call, which costs more than a small problem's
arithmetic, and take seconds to compile. Fortran sees a row-major array as its transpose.
"""

import re
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import get_cython_function_address, intrinsic
from scipy.linalg import cython_blas, cython_lapack

from gdcurve.arrays import Floats
from gdcurve.kernels.compiler import inner_loop

PLAIN, TRANSPOSED, LOWER, LEFT = b"NTLL"


def _routine(library: Any, name: str) -> Any:
    """Wrap the routine `name`. A call takes single or double precision from its first array."""
    for symbol in f"s{name}", f"d{name}":
        if not re.search(r"[( ]int \*", repr(library.__pyx_capi__[symbol])):
            raise ImportError("gdcurve needs a build of SciPy whose BLAS takes 32-bit integers.")
        # Linking by name, not by address, is what lets the compiled code be cached.
        address = get_cython_function_address(library.__name__, symbol)
        binding.add_symbol(f"gdcurve_{symbol}", address)

    def pointer(context: Any, builder: Any, real: Any, kind: Any, value: Any) -> Any:
        if isinstance(kind, types.Array):
            address = context.make_array(kind)(context, builder, value).data
        else:
            passed_as = real if isinstance(kind, types.Float) else types.int32
            value = context.cast(builder, value, kind, passed_as)
            address = cgutils.alloca_once_value(builder, value)
        return builder.bitcast(address, cgutils.voidptr_t)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kinds = signature.args[0]
        real = next(kind.dtype for kind in kinds if isinstance(kind, types.Array))
        arguments = zip(kinds, cgutils.unpack_tuple(builder, values[0]), strict=True)
        pointers = [pointer(context, builder, real, *argument) for argument in arguments]
        prototype = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t] * len(pointers))
        symbol = f"gdcurve_{'s' if real == types.float32 else 'd'}{name}"
        builder.call(cgutils.get_or_insert_function(builder.module, prototype, symbol), pointers)
        return context.get_dummy_value()

    @intrinsic
    def call(_: Any, *arguments: Any) -> Any:
        return types.none(types.StarArgTuple.from_types(arguments)), generate

    return call


gemm = _routine(cython_blas, "gemm")
gemv = _routine(cython_blas, "gemv")
trsm = _routine(cython_blas, "trsm")
trsv = _routine(cython_blas, "trsv")
potrf = _routine(cython_lapack, "potrf")


@inner_loop
def cholesky_solve(lower: Floats, size: int, stride: int, vector: Floats) -> None:
    """Multiply `vector` in place by the inverse of the matrix that `potrf` has factored."""
    trsv(LOWER, PLAIN, PLAIN, size, lower, stride, vector, 1)
    trsv(LOWER, TRANSPOSED, PLAIN, size, lower, stride, vector, 1)
