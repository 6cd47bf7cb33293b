"""How every Numba kernel is compiled."""

import numba

# Serial, because parallel work uses processes. The fast-math flags let loops vectorise and
# leave out "nnan" and "ninf", so that a diverging simulation still shows as NaN.
kernel = numba.njit(
    cache=True, error_model="numpy", fastmath={"contract", "reassoc", "arcp", "nsz"}
)
