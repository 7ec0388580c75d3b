"""A graph's finish: storing the plans of `selection/finish`, and holding them against the votes."""
