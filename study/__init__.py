"""The study: one value that holds all that a person sets up; running it; exporting it."""
