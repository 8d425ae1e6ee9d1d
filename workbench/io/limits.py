"""The largest audio that the app opens. Past these, a header is more likely wrong than meant."""

MAX_CHANNELS = 64
MAX_RATE = 768_000
MAX_HOURS = 24
