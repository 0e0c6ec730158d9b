"""Ways to lay points and meshes on a manifold."""
