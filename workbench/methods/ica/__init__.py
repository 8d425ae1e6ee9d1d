"""Independent component analysis of instantaneous mixtures."""
