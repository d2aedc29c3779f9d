"""Errors, atomic files, worker processes, the store on disk and the reading of documents. It knows no shaders."""
