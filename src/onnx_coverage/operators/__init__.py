"""What we know of each operator: its everyday use, and the features that depart from it. A file holds a family."""
