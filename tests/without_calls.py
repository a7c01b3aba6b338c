"""Runs a command as in a container that refuses some guards. Usage: landlock,seccomp COMMAND..."""

import errno
import os
import sys

import pyseccomp
from pyseccomp import EQ, NE, Arg

PR_SET_SECCOMP = 22
CALLS = {
    "landlock": [(errno.ENOSYS, "landlock_create_ruleset")],
    "seccomp": [(errno.EPERM, "seccomp"), (errno.EPERM, "prctl", Arg(0, EQ, PR_SET_SECCOMP))],
    "limits": [(errno.EPERM, "setrlimit"), (errno.EPERM, "prlimit64", Arg(2, NE, 0))],
}

rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
for guard in filter(None, sys.argv[1].split(",")):
    for error, *call in CALLS[guard]:
        rules.add_rule(pyseccomp.ERRNO(error), *call)
rules.load()
os.execvp(sys.argv[2], sys.argv[2:])
