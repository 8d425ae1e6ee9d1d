"""The open project and what is done with it, without Qt. Everything here belongs to one thread, and never waits."""
