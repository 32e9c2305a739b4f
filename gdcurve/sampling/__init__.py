"""From a table to batches of prepared training sets."""
