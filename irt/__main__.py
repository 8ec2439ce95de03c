from irt.cli import main

main()
