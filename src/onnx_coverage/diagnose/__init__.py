"""`check`: will one model run, and if not, which node and why?"""
