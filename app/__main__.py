"""`python -m asymptotica`."""

from asymptotica.cli import main

main()
