"""The Separate panel: recipes, and a card for each step of the chain."""
