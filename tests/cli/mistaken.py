"""Runs the commands given on standard input, and tells whether each imported TensorFlow."""

import io
import json
import os
import sys
from contextlib import redirect_stderr, redirect_stdout

from kerasnli.cli import main

request = json.load(sys.stdin)
os.chdir(request["folder"])
answers = {}
for command in request["commands"]:
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        try:
            status = main(command.split(" "))
        except SystemExit as stop:
            status = stop.code
    answers[command] = [status, out.getvalue(), err.getvalue(), "tensorflow" in sys.modules]
print(json.dumps(answers))
