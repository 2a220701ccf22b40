"""The built-in course, one folder a lesson."""
