#!/usr/bin/env bash
# Runs the zip's real setup.sh and run_autograder in a new Debian root, as Gradescope would.
set -euo pipefail
work=$(mktemp -d)
root=$work/root
trap 'rm -rf --one-file-system "$work"' EXIT

# The course adds a package that has a dependency of its own, and a command.
.venv/bin/linreg-kit init "$work/course" > /dev/null
cp otter_config.json "$work/course/"
mkdir "$work/course/autograder/gradescope"
echo 'statsmodels' > "$work/course/autograder/gradescope/requirements.txt"
echo 'touch /extra_setup_ran' > "$work/course/autograder/gradescope/extra_setup.sh"
.venv/bin/linreg-kit build --course "$work/course" > /dev/null
cp "$work"/course/solutions/*.ipynb "$work/solved.ipynb"
PYTHONPATH=tests .venv/bin/python - "$work" <<'PYTHON'
import sys, pathlib, kit
for name, code in {
    "f-string": 'print(f"{dict(b=b)["b"]}")',
    "column": "float(np.ones((1, 1))[0])",
    "plot": "import pandas as pd, patsy\npd.Series(w[:5]).plot().figure.savefig('w.png')",
}.items():
    kit.save(pathlib.Path(sys.argv[1], f"{name}.ipynb"), kit.notebook(**kit.at_start("normal_equation", f"w, b = X[0], 0\n{code}")))
PYTHON

debootstrap --variant=minbase --include=python3,ca-certificates,time bookworm "$root" > /dev/null
# The host's certificates, so that the installers trust whatever mirror the host uses.
cp /etc/ssl/certs/ca-certificates.crt "$root/host.crt"
mkdir -p "$root"/autograder/{source,submission,results}
python3 -m zipfile -e "$work/course/release/autograder.zip" "$root/autograder/source"
install -m 755 "$root/autograder/source/run_autograder" "$root/autograder/"
cp tests/without_calls.py "$root/"

inside() {
    # The mounts belong to a private namespace, and end with the command.
    # shellcheck disable=SC2016
    unshare --mount sh -c 'mount -t proc proc "$0/proc" && exec chroot "$0" "$@"' "$root" \
        env -i -C /autograder PATH=/usr/sbin:/usr/bin {PIP_CERT,SSL_CERT_FILE}=/host.crt "$@"
}
measured() { inside time -f "$1: %e s, largest process %M KB" "${@:2}"; }
# Takes a notebook's name, then the system calls that the container refuses.
expect_full_marks() {
    cp "$work/$1.ipynb" "$root/autograder/submission/submission.ipynb"
    measured "$1${2:+ without $2}" \
        /opt/linreg-kit/bin/python /without_calls.py "${2:-}" ./run_autograder
    python3 -c 'import json, sys; document = json.load(open(sys.argv[1]))
print("score", document["score"]); sys.exit(document["score"] != 100 and str(document))' \
        "$root/autograder/results/results.json"
}

measured setup.sh bash source/setup.sh > "$work/log" || { cat "$work/log"; exit 1; }
inside test -e /extra_setup_ran
inside /opt/linreg-kit/bin/python -c 'import sys, patsy; print("Python", sys.version)'
for notebook in solved f-string column plot; do
    expect_full_marks "$notebook"
done
for refused in landlock seccomp limits landlock,seccomp,limits; do
    expect_full_marks plot "$refused"
done
