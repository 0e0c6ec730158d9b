"""Claims about Lipschitz learning, Cerviño et al., sections 2 and 3."""
