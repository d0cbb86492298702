"""Find CmdStan, compile each program once, sample and diagnose."""
