"""`python build.py [COMMAND]` is `mlblog [COMMAND]`; with no command it builds."""

import sys

from mlblog.cli import main

if __name__ == "__main__":
    arguments = sys.argv[1:]
    has_command = arguments and (
        not arguments[0].startswith("-") or arguments[0] in ("-h", "--help", "--version")
    )
    main(arguments if has_command else ["build", *arguments])
