"""What follows from a fit: uncertainty, checks and comparisons."""
