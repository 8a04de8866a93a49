"""Bytes, examples and Our World in Data in, table out; the table store. Knows nothing of fits."""
