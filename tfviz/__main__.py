"""`python -m tfviz`."""

from tfviz.cli import main

main()
