"""What `train` runs: the recipe for a corpus's size, the plan of stages, and its work folder."""
