"""The voices: real singers, and speakers who are made to sing."""
