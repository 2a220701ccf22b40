"""Shows any tensor as a table, a plot, an image or a histogram."""
