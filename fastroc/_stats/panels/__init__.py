"""Combine markers, and judge the combination on subjects that took no part in it."""
