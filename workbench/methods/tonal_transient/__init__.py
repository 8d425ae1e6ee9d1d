"""Tonal, transient and residual layers, by hidden Markov models, thresholds or fuzzy masks."""
