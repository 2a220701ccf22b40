"""The lesson panel, and the course on the welcome page."""

from tfviz.ui.tutor.course import Course
from tfviz.ui.tutor.panel import LessonPanel

__all__ = ["Course", "LessonPanel"]
