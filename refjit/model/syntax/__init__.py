"""Ruby source to register bytecode."""
