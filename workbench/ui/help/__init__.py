"""The manual and About, as the Help menu shows them."""
