"""Finds the source expressions that waste work, for `advise` and `--explain`. It changes no output.

    survey    asks the passes' own analyses what they would gain if everything were granted. `uniform_work`,
              `arithmetic`, `branches` and `arrays` each give one or more kinds of `waste`.
    outcome   runs the real pass with the user's flags, and says what blocks the rest
    adviser   takes a pipeline through both, and with `source` makes a `Finding` of each waste that is large enough

`explaining` words the findings for `--explain`. `merging`, `baseline`, `text` and `documents` serve the command.
"""
