"""The algorithms that learn vectors, and the training loop that the gradient-based ones share."""
