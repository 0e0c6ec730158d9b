"""From measured numbers to estimates, and from estimates to verdicts. Nothing here knows what a manifold is."""
