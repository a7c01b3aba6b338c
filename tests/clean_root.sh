#!/usr/bin/env bash
# Runs the zip's real setup.sh and run_autograder in a new Debian root, as Gradescope would.
set -euo pipefail
zip=$1 notebook=$2
work=$(mktemp -d)
root=$work/root
trap 'rm -rf --one-file-system "$work"' EXIT

debootstrap --variant=minbase --include=python3,ca-certificates,time bookworm "$root" > /dev/null
# The host's certificates, so that pip trusts whatever index the host uses.
cp /etc/ssl/certs/ca-certificates.crt "$root/host.crt"
mkdir -p "$root"/autograder/{source,submission,results}
python3 -m zipfile -e "$zip" "$root/autograder/source"
install -m 755 "$root/autograder/source/run_autograder" "$root/autograder/"
cp "$notebook" "$root/autograder/submission/"
cp "$(dirname "$0")/without_landlock.py" "$root/"

inside() {
    # The mounts belong to a private namespace, and end with the command.
    unshare --mount sh -c 'mount -t proc proc "$0/proc" && exec chroot "$0" "$@"' "$root" \
        env -i -C /autograder PATH=/usr/sbin:/usr/bin PIP_CERT=/host.crt "$@"
}
measured() { inside time -f "$1: %e s, largest process %M KB" "${@:2}"; }
expect_full_marks() {
    python3 -c 'import json, sys; score = json.load(open(sys.argv[1]))["score"]
print("score", score); sys.exit(score != 100)' "$root/autograder/results/results.json"
}

measured setup.sh bash source/setup.sh > "$work/log" || { cat "$work/log"; exit 1; }
measured run_autograder ./run_autograder
expect_full_marks
measured "run_autograder without Landlock" /opt/linreg-kit/bin/python /without_landlock.py ./run_autograder
expect_full_marks
