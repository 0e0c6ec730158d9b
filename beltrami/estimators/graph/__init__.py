"""The Laplacians of k-nearest-neighbour graphs and of ε-graphs."""
