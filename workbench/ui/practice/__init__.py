"""The controls for speed, pitch, the beat grid and snapping."""
