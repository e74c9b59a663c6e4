"""``python -m simlab`` is the ``simlab`` command."""

from simlab.cli import main

if __name__ == "__main__":
    main()
