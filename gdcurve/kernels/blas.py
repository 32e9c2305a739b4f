"""SciPy's BLAS and LAPACK routines, callable from kernels with Fortran's argument lists.

numba's own wrappers copy and allocate on every call, which costs more than a small problem's
arithmetic, and take seconds to compile. Fortran sees a row-major array as its transpose.
"""

from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import get_cython_function_address, intrinsic

PLAIN, TRANSPOSED, LOWER = b"NTL"


def _routine(library: str, name: str) -> Any:
    # Linking by name, not by address, is what lets the compiled code be cached.
    symbol = f"gdcurve_{name}"
    binding.add_symbol(symbol, get_cython_function_address(f"scipy.linalg.cython_{library}", name))

    def pointer(context: Any, builder: Any, kind: Any, value: Any) -> Any:
        if isinstance(kind, types.Array):
            address = context.make_array(kind)(context, builder, value).data
        else:
            passed_as = types.float64 if isinstance(kind, types.Float) else types.int32
            value = context.cast(builder, value, kind, passed_as)
            address = cgutils.alloca_once_value(builder, value)
        return builder.bitcast(address, cgutils.voidptr_t)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        arguments = zip(signature.args[0], cgutils.unpack_tuple(builder, values[0]), strict=True)
        pointers = [pointer(context, builder, kind, value) for kind, value in arguments]
        prototype = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t] * len(pointers))
        builder.call(cgutils.get_or_insert_function(builder.module, prototype, symbol), pointers)
        return context.get_dummy_value()

    @intrinsic
    def call(_: Any, *arguments: Any) -> Any:
        return types.none(types.StarArgTuple.from_types(arguments)), generate

    return call


dgemm = _routine("blas", "dgemm")
dgemv = _routine("blas", "dgemv")
dtrsv = _routine("blas", "dtrsv")
dpotrf = _routine("lapack", "dpotrf")
