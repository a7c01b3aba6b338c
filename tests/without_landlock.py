"""Runs a command as on a kernel that lacks Landlock."""

import errno
import os
import sys

import pyseccomp

rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), "landlock_create_ruleset")
rules.load()
os.execvp(sys.argv[1], sys.argv[1:])
