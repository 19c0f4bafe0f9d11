"""A module per analysis, with its public function and its result type."""
