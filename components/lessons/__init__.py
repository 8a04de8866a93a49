"""The lessons. Each is one module with a `LESSON`, listed in course.py, and its words in templates/lessons/."""
