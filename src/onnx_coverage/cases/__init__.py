"""Where cases come from: one source to a module, each registered in `suites`."""
