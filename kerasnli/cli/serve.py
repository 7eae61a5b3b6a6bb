"""`kerasnli serve`"""

import argparse
import os

from kerasnli.cli import console, options
from kerasnli.server.access import KEY_VARIABLE, listen

HELP = "answer over HTTP, as TF Serving does, and show a page to try the model in"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--run", help=options.RUN_HELP)
    parser.add_argument(
        "--host", default="127.0.0.1", help=f"any but loopback needs a key in {KEY_VARIABLE}"
    )
    parser.add_argument("--port", type=int, default=8501, help="default: 8501; 0 is any free one")
    options.add_loading_arguments(parser)


def run(args: argparse.Namespace) -> None:
    key = os.environ.get(KEY_VARIABLE, "").strip() or None
    with listen(args.host, args.port, key) as listener:
        trained = options.load_run(args.run, args)
        from kerasnli.server.running import serve

        console.note("warming up")
        serve(trained, listener, key, lambda address: print(f"Serving at {address}", flush=True))
