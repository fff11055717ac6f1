"""From the table as saved to the tables that metrics and models read."""
