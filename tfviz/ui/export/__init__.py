"""Takes the graph and its run out of the window, as a file or onto the clipboard."""
