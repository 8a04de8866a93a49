"""The lessons, in teaching order."""

from leastwise.components.lessons import (
    conditioning,
    falling_object,
    growth,
    least_squares,
    nonlinear,
    norms,
    overfitting,
)
from leastwise.components.lessons.lesson import Lesson

_IN_ORDER = (norms, least_squares, falling_object, overfitting, conditioning, growth, nonlinear)
LESSONS: dict[str, Lesson] = {module.LESSON.name: module.LESSON for module in _IN_ORDER}
