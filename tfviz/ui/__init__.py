"""The window, one file a panel."""
