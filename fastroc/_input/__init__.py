"""Whatever callers pass becomes one checked record, the `Study`."""
