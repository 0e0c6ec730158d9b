"""Direct solvers for the sparse matrices of neighbour graphs."""
