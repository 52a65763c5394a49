"""What a user asks for. The command line, the Python API and the server all call these."""
