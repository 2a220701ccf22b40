"""The Timeline pane: every step of the run, to scrub through."""
