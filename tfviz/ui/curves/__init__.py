"""The Curves pane: what training does to pinned tensors and to each variable."""
