"""Figures from results. Nothing here computes a statistic or changes a global setting."""
