"""Leastwise: curve fitting that is exact in any norm and needs no start values."""
