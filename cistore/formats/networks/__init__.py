"""The files of Bayesian networks and CPTs."""
