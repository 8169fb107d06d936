from cistore.cli.main import main

main()
