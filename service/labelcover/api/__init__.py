"""The HTTP interface, and the only part that imports Flask. One file for each resource."""
