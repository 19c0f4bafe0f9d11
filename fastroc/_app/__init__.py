"""Table files, the command line, the report and the web page, on the public API alone."""
