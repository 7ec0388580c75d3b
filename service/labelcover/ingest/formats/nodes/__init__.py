"""Files with a row for each node: node tables, features and lists."""
