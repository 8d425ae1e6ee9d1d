"""Networks that do not come with the app, and take seconds per segment: SCNet, Demucs and the user's own."""
