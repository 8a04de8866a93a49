"""The page at which students work a study that a lecturer has presented."""
