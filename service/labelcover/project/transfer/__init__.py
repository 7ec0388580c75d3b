"""Moving a whole project out of a service, and into one."""
