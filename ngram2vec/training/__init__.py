"""What the models that learn by gradient steps share: the loop, checkpoints and the warm start."""
