#!/bin/sh
# Installs a built wheel for a Python, with no constraints, and uses it away from the checkout.
#
#     tests/wheel.sh PYTHON [FOLDER TO KEEP IT IN]
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
work=${2:-$(mktemp -d)}
[ $# -gt 1 ] || trap 'rm -rf "$work"' EXIT
"$1" -m venv "$work/venv"
cd "$work"
mkdir source  # A copy, since a build folder left in the checkout would add stale files.
cp -R "$root/kerasnli" "$root/setup.cfg" "$root/pyproject.toml" "$root/README.md" "$root/LICENSE" source
venv/bin/pip wheel --quiet --no-deps --wheel-dir dist ./source
venv/bin/pip install --quiet dist/*.whl
venv/bin/python --version
venv/bin/pip list 2>/dev/null | grep -iE '^(tensorflow|keras|numpy) '
venv/bin/kerasnli predict --run shipped "A dog runs on the beach." "An animal is outside." | grep ^entailment
printf 'premise,hypothesis,label\nA dog runs.,A dog moves.,entailment\n' > pairs.csv
venv/bin/kerasnli report pairs.csv --run shipped --out report.html
