"""Claims about the Gaussian regulariser of Kim et al., supplement, section 3."""
