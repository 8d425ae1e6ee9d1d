"""Separation of what repeats from what does not: REPET-SIM and the 2-D Fourier transform."""
