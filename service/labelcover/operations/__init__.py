"""The use cases that HTTP and jobs share. Heavy steps go through `Work.compute`, which may be a process."""
