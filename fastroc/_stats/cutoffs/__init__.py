"""The 2 × 2 table, and the choice of a threshold."""
