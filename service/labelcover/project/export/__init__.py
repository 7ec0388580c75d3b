"""What leaves a project: the data set, and picks as files."""
