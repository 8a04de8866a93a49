"""Joined lines and steps, at the best places for their breaks."""
