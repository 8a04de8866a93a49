"""A fitted curve as a function in C, JavaScript, MATLAB or R."""
