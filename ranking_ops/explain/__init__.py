"""What the models say about each feature and each row, and how far to trust them."""
