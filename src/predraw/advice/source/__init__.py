"""Says where an instruction of the input is in its source, and how the source spells it.

Most compilers record lines and no columns. So `spelling` rebuilds the instruction's expression from the module's
names, `marking` finds the most similar expression in the statement on that line, and `places` joins the two.
"""
