"""Reading and writing files. What all readers share is here, and each kind of file has a package."""
