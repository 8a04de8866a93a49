"""A Python function as a model: its signature, its formula if that can be traced, and otherwise its calls."""
