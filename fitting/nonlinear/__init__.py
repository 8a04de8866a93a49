"""Any formula, with no start values."""
