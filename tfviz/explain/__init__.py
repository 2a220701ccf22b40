"""Says what a run did and what is wrong with it."""
