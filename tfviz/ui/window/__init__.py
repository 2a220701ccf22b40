"""The main window: its frame, its commands and what it tells the user."""
