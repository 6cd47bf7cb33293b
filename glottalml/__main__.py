from glottalml.cli.main import run

run()
