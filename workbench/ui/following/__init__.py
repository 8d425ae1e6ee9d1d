"""The marks of `follow` in the window: on the lanes, in their menu, and on the step's card."""
