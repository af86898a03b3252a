"""Cases for use elsewhere: as Python objects, folders and scripts."""
