"""`refjit completion`."""

from argparse import ArgumentParser, Namespace

from refjit.cli import console, options, status


def add_to(commands: options.Commands, root: ArgumentParser) -> None:
    parser = options.command(
        commands,
        "completion",
        completion,
        "print a shell's completion script",
        'eval "$(refjit completion bash)"',
        "refjit completion zsh > ~/.zfunc/_refjit",
    )
    parser.add_argument("shell", choices=("bash", "zsh", "fish"))
    parser.set_defaults(root=root)


def completion(arguments: Namespace) -> int:
    """Prints a script that makes a shell complete refjit's commands, options and files."""
    import shtab

    console.say(shtab.complete(arguments.root, arguments.shell))
    return status.OK
