"""What a program means: source to register bytecode, the interpreter and the core library."""
