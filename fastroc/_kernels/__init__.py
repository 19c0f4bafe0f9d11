"""Numba loops over plain arrays. They trust their arguments and fill outputs in place."""
