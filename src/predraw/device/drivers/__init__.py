"""Mesa's drivers on disk: installing them, finding them, and starting a process under one."""
