"""The kinds of finding, one a file. Each has `find(evidence)`, which yields its findings."""
