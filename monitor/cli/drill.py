from monitor.cli.options import Commands

COMMANDS: Commands = []
