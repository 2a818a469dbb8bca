"""Sparse Bayesian learning: Bayesian linear regression, the RVM and the PCVM."""
