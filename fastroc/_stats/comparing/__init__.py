"""Differences between markers or samples."""
