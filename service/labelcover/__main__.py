from labelcover.cli import main

main(prog_name="labelcover")
