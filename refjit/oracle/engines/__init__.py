"""Running other Ruby engines: in a fresh process, or many programs in one server."""
