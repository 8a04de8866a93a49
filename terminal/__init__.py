"""`leastwise fit`: flags to a study, and its results to text, JSON and files."""
