"""The low end of an estimated Laplacian's spectrum, and whether to believe it."""
