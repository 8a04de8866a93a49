"""The solver for sums of peaks of known shapes on a baseline."""
