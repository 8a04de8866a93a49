"""Smoothing splines: the cubic spline that best trades its distance from the points against ∫ f″(x)² dx."""
