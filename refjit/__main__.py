"""`python -m refjit`."""

from refjit.cli.main import main

raise SystemExit(main())
