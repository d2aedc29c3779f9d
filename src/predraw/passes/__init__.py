"""One file per pass, clean-up passes included. `pipeline` puts them in order."""
