"""Draws a plotly dict with matplotlib. It knows the parts of plotly that our figures use, and nothing of fits."""
