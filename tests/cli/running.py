"""Running commands in this process."""

import io
import json
from contextlib import redirect_stdout

from kerasnli.cli import main


def output_of(*arguments, status=0):
    with redirect_stdout(io.StringIO()) as printed:
        assert main([str(argument) for argument in arguments]) == status
    return printed.getvalue()


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def read_rows(text):
    return [json.loads(line) for line in text.splitlines()]
