"""Smooth curves: `smooth`, and a module for each of its models."""
