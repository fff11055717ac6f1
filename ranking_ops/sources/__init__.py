"""From bytes to a table, with a file for each format."""
