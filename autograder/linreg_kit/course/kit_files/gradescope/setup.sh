#!/usr/bin/env bash
# Gradescope runs this once, as root, to build the image. Any failure fails the build.
set -euo pipefail
umask 022

source_folder=/autograder/source
# Under /opt, because students' code runs as a user who cannot enter /root.
environment=/opt/linreg-kit

apt-get update
DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends python3-venv libseccomp2

# Gradescope's own harness uses the system python3, so nothing is installed into that.
python3 -m venv "$environment"
# The list is complete. Otter's other dependencies would bring a browser driver and Sphinx.
"$environment/bin/pip" install --no-cache-dir --no-deps --only-binary :all: \
    -r "$source_folder/requirements.txt"

# Compiling now saves every submission the time. Then prove the image on the solved notebook.
cd "$source_folder/files"
"$environment/bin/python" -m compileall -q linreg_kit
"$environment/bin/python" -m linreg_kit.gradescope --self-test
