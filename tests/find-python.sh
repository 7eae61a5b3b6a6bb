#!/bin/sh
# Prints the first of these versions of Python that is on the PATH or under pyenv.
for version in "$@"; do
    for python in "python$version" "${PYENV_ROOT:-$HOME/.pyenv}/versions/$version".*/bin/python; do
        "$python" -c 'import sys; print(sys.executable)' 2>/dev/null && exit
    done
done
echo "error: found no Python $* on the PATH or under pyenv." >&2
exit 1
