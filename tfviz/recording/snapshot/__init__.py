"""The .tfviz file, which stores a graph with one run. docs/snapshots.md describes it."""
