from glottalml.cli.main import main

main()
