"""Sorting, column blocks, threads and resample tiles: what runs the kernels."""
