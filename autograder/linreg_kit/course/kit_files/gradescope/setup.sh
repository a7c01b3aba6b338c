#!/usr/bin/env bash
# Gradescope runs this once, as root, to build the image. Any failure fails the build.
set -euo pipefail
umask 022

source_folder=/autograder/source
# Under /opt, because students' code runs as a user who cannot enter /root.
environment=/opt/linreg-kit

apt-get update
DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends python3-venv libseccomp2

# Gradescope's python3 is older than Colab's, and its own harness needs it left as it is.
installer=$(mktemp -d)
python3 -m venv "$installer"
"$installer/bin/pip" install --no-cache-dir --only-binary :all: py-rattler==0.30.0
"$installer/bin/python" "$source_folder/install_python.py" "$environment" "$installer/cache"

# These two go in without their dependencies, which would bring a browser driver and Sphinx.
grep -Ev '^(otter-grader|fica)==' "$source_folder/requirements.txt" > "$installer/others.txt"
"$environment/bin/pip" install --no-cache-dir --only-binary :all: -r "$installer/others.txt"
rm -rf "$installer"
"$environment/bin/pip" install --no-cache-dir --no-deps --only-binary :all: \
    -r "$source_folder/requirements.txt"

# shellcheck source=/dev/null
[ ! -f "$source_folder/extra_setup.sh" ] || source "$source_folder/extra_setup.sh"

# Compiling now saves every submission the time. Then prove the image on the reference.
cd "$source_folder/files"
"$environment/bin/python" -m compileall -q linreg_kit
"$environment/bin/python" -m linreg_kit.gradescope --self-test
