"""Measures tfviz beside its baselines. `make bench` runs them all."""
