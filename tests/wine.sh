#!/usr/bin/env bash
# Runs tests/walk.py on conda-forge's Windows build of Python, under Wine.
set -euo pipefail
work=$(mktemp -d)
export WINEPREFIX=$work/wine WINEDEBUG=-all WINEDLLOVERRIDES='ucrtbase=n,b;mscoree,mshtml='
trap 'wineserver --kill || true; rm -rf "$work"' EXIT

CONDA_OVERRIDE_WIN=10 micromamba create --quiet --yes --prefix "$work/python" \
    --platform win-64 --override-channels --channel conda-forge python=3.12
# Wine 8 lacks calls that this module and later builds of rpds-py make, and its own ucrtbase
# lacks some that NumPy makes.
rm "$work/python/DLLs/_wmi.pyd"
.venv/bin/uv pip install --quiet --target "$work/python/Lib/site-packages" \
    --python-platform windows --python-version 3.12 . 'rpds-py==0.18.*'

WINEPATH="Z:$work/python;Z:$work/python/Library/bin" \
    wine "$work/python/python.exe" tests/walk.py 'C:\walk' < /dev/null 2>&1 | cat
