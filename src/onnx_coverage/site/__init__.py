"""The Sphinx extension. It shows reports; measuring happens in workers, so no runtime loads here."""
