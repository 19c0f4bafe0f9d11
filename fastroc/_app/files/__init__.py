"""Read data files as people save them."""
