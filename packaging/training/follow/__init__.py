"""Train the networks of `follow`: first `python -m training.follow.cases`, and then `training.follow.train`."""
