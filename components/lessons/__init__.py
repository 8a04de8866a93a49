"""The lessons. Each is one module with a `LESSON`, listed in course.py, and its words in templates/lessons/.

What is slow to work out is kept with cachetools' `lru_cache`: a room that arrives together then waits for
one computation, where functools' would start one for each student.
"""
