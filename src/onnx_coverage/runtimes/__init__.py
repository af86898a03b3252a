"""One adapter to a module, each registered in `settings.ADAPTERS`. They are imported only in workers."""
