"""What a worker does to itself before it sees any student's code. None of it can be undone."""

import errno
import math
import os
import stat
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import psutil

from ..wire import MB, Policy
from . import seatbelt

MAX_OPEN_FILES = 64
# A worker that has outlived the grader ends by itself after this many answers' worth of CPU time.
ORPHAN_ALLOWANCES = 50
# Workers take user ids from here up, one each, so that none can open another's files.
FIRST_USER_ID = 40_000
# A container holds one submission, whose tests and results are safe even if it refuses these.
EXPENDABLE = ("resource limits", "seccomp")

# Everything else is refused: sockets, signals, new processes, chmod, tracing and shared memory.
SYSTEM_CALLS = """
    read readv pread64 write writev pwrite64 close lseek dup dup2 dup3 fsync fdatasync ftruncate
    stat lstat fstat newfstatat statx access faccessat faccessat2 readlink readlinkat getdents64
    getcwd chdir mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2
    mmap munmap mremap mprotect madvise mbind brk
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall
    futex set_robust_list rseq sched_yield sched_getaffinity exit exit_group
    clock_gettime clock_getres clock_nanosleep nanosleep gettimeofday time times getrusage
    poll ppoll select pselect6 pause getrandom uname sysinfo getrlimit
    getpid getppid gettid getuid geteuid getgid getegid
"""
_CLONE_THREAD = 0x10000

Guard = Callable[[str], None]


class Guards:
    """Prepared once in the warm parent, so that applying them in a worker is quick."""

    def __init__(self, policy: Policy) -> None:
        self._guards: dict[str, Guard] = {}
        # Any other guard that fails stops the worker, since the probe's verdict would not hold.
        self._optional = set(EXPENDABLE if policy.confinement == "container" else ())
        if sys.platform != "win32":
            self._guards["resource limits"] = _resource_limits(policy)
        if policy.confinement == "none":
            return
        if sys.platform == "darwin":
            self._guards["Seatbelt"] = seatbelt.guard(policy.readable)
        if sys.platform == "linux":
            # A guard that cannot be had is left out here, and the probe then finds the gap.
            if landlock := _landlock(policy):
                self._guards["Landlock"] = landlock
                self._optional.add("an unprivileged user")
            if policy.confinement == "container" and os.geteuid() == 0 and _others_can_import():
                self._guards["an unprivileged user"] = partial(_drop_user, policy.limits.processes)
            with suppress(RuntimeError, OSError):
                self._guards["seccomp"] = _seccomp()

    def apply(self, scratch: str) -> list[str]:
        in_force = []
        for name, guard in self._guards.items():
            try:
                guard(scratch)
                in_force.append(name)
            # `setrlimit` reports a refusal as a ValueError.
            except (OSError, ValueError):
                if name not in self._optional:
                    raise
        return in_force


def _resource_limits(policy: Policy) -> Guard:
    import resource

    def apply(scratch: str) -> None:
        limits = {
            resource.RLIMIT_CORE: 0,
            resource.RLIMIT_CPU: math.ceil(policy.limits.cpu_seconds * ORPHAN_ALLOWANCES),
            resource.RLIMIT_FSIZE: policy.limits.scratch_mb * MB,
            resource.RLIMIT_NOFILE: MAX_OPEN_FILES,
        }
        if sys.platform == "linux":
            in_use = psutil.Process().memory_info().vms
            limits[resource.RLIMIT_AS] = in_use + policy.limits.memory_mb * MB
        for limit, value in limits.items():
            ceiling = resource.getrlimit(limit)[1]
            value = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
            resource.setrlimit(limit, (value, value))

    return apply


def _landlock(policy: Policy) -> Guard | None:
    import py_landlock as landlock
    from py_landlock.abi import get_supported_fs
    from py_landlock.prctl import set_no_new_privs

    access = landlock.AccessFs
    try:
        handled = get_supported_fs(landlock.get_abi_version())
    except (landlock.LandlockError, OSError):
        return None

    def ruleset(rights: dict[str, Any]) -> Any:
        rules = landlock.create_ruleset(landlock.RulesetAttr(handled_access_fs=handled))
        for path, allowed in rights.items():
            with suppress(FileNotFoundError, PermissionError):
                descriptor = os.open(path, os.O_PATH)
                landlock.add_rule(rules, landlock.PathBeneathAttr(allowed & handled, descriptor))
                os.close(descriptor)
        return rules

    read_write = access.READ_FILE | access.WRITE_FILE | access.TRUNCATE
    own = read_write | access.READ_DIR | access.MAKE_REG | access.MAKE_DIR
    own |= access.REMOVE_FILE | access.REMOVE_DIR
    # Importing lists the folders on `sys.path`, even one in which some entry is kept secret.
    listed = {folder: access.READ_DIR for folder in sys.path if os.path.isdir(folder)}
    readable = {
        path: access.READ_FILE | (access.READ_DIR if os.path.isdir(path) else 0)
        for path in policy.readable
    }
    # Layers intersect. The first has hundreds of rules and is built once; it opens every worker's
    # scratch folder, which the second narrows to this worker's own.
    shared = ruleset({**listed, **readable, policy.scratch_root: own, os.devnull: read_write})
    wide = [folder for folder in listed if not _inside(policy.scratch_root, [folder])]
    roots = dict.fromkeys(wide, access.READ_FILE | access.READ_DIR)
    roots |= {path: rights for path, rights in readable.items() if not _inside(path, roots)}

    def apply(scratch: str) -> None:
        set_no_new_privs()
        for rules in (shared, ruleset({**roots, scratch: own, os.devnull: read_write})):
            landlock.restrict_self(rules, None)
            os.close(rules)

    return apply


def _inside(path: str, folders: Iterable[str]) -> bool:
    return any(path.startswith(folder + os.sep) for folder in folders)


def _others_can_import() -> bool:
    """A Python under /root is of no use to another user."""
    folders = (folder for file in (os.__file__, psutil.__file__) for folder in Path(file).parents)
    return all(folder.stat().st_mode & stat.S_IXOTH for folder in folders)


def _drop_user(processes: int, scratch: str) -> None:
    import resource

    # Without seccomp, only this stops processes that multiply faster than they can be counted.
    with suppress(OSError, ValueError):
        resource.setrlimit(resource.RLIMIT_NPROC, (2 * processes, 2 * processes))
    user = FIRST_USER_ID + os.getpid() % 20_000
    os.chown(scratch, user, user)
    os.umask(0o077)
    os.setgroups([])
    os.setgid(user)
    os.setuid(user)


def _seccomp() -> Guard:
    import fcntl

    import pyseccomp as seccomp

    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.EACCES))

    def allow(call: str, *conditions: Any) -> None:
        # An older libseccomp does not know the newest calls, and refuses them all the same.
        if seccomp.resolve_syscall(seccomp.Arch.NATIVE, call) != -1:
            rules.add_rule(seccomp.ALLOW, call, *conditions)

    for call in SYSTEM_CALLS.split():
        allow(call)
    # Landlock before Linux 6.2 lets a file that is opened for reading be truncated.
    allow("openat", seccomp.Arg(2, seccomp.MASKED_EQ, os.O_TRUNC, 0))
    for mode in (os.O_WRONLY, os.O_RDWR):
        allow("openat", seccomp.Arg(2, seccomp.MASKED_EQ, os.O_ACCMODE, mode))
    for command in (fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_DUPFD_CLOEXEC):
        allow("fcntl", seccomp.Arg(1, seccomp.EQ, command))
    allow("prlimit64", seccomp.Arg(0, seccomp.EQ, 0), seccomp.Arg(2, seccomp.EQ, 0))
    allow("clone", seccomp.Arg(0, seccomp.MASKED_EQ, _CLONE_THREAD, _CLONE_THREAD))
    # A filter cannot read this call's flags. Told that it does not exist, libc uses `clone`.
    rules.add_rule(seccomp.ERRNO(errno.ENOSYS), "clone3")
    return lambda scratch: rules.load()
