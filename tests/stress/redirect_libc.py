#!/usr/bin/env python3
"""Send the library's calls to libc through the stand-ins in faults.c, and no one else's.

    redirect_libc.py make ARCHIVE FAULTS_C OBJECT COMPILER...
    redirect_libc.py check OBJECT COMPILER...
"""
import re
import subprocess
import sys
from pathlib import Path

# With valid arguments these cannot fail for want of anything. dlsym fails only for a name that is not there.
INFALLIBLE = re.compile(r"""
    mem(chr|cmp|cpy|mem|move|set) | bcmp | stpcpy | str(r?chr|n?cmp|n?cpy|c?spn|error|n?len|pbrk|str|tok_r|verscmp)
  | strto(d_l|l|ull?) | v?snprintf | qsort | freelocale | clock_gettime | sched_yield
  | get(pid|euid|auxval) | secure_getenv | dl_iterate_phdr | dlerror | dlsym
  | pthread_(equal|self|getcpuclockid|mutex_(init|destroy|lock|trylock|unlock))
  | pthread_(setcancelstate|testcancel|(un)?register_cancel|unwind_next|cleanup_(push|pop)) | sigsetjmp
  | pthread_(attr_(destroy|setstacksize)|join|sigmask) | sig(fill|del)set | sched_cpucount
  | errno_location | ehdr_start | DYNAMIC | r_debug | GLOBAL_OFFSET_TABLE_ | tls_get_addr | dso_handle
  | stack_chk_\w+ | aarch64_\w+ | (asan|ubsan|tsan|sanitizer|gcov|llvm)_\w+
""", re.VERBOSE)


def run(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def tool(compiler, name):
    return run(*compiler, f"-print-prog-name={name}").strip()


def imports(compiler, path):
    return [line.split()[0] for line in run(tool(compiler, "nm"), "-uP", path).splitlines()]


def plain_name(symbol):
    """open for open64, __open64_2 and the like, which glibc's headers put in its place."""
    return re.sub(r"^_+(isoc\d+_)?|(64)?(_chk|_2)?$", "", symbol)


def make(archive, faults, output, *compiler):
    stand_ins = set(re.findall(r"^(?:STAND_IN\([^,]+, |\w+ \*?faulty_)(\w+)", Path(faults).read_text(), re.MULTILINE))
    run(*compiler, "-r", "-nostdlib", "-Wl,--whole-archive", archive, "-Wl,--no-whole-archive", "-o", output)
    objcopy = tool(compiler, "objcopy")
    # One at a time, since objcopy refuses to give two symbols the same name at once.
    for symbol in imports(compiler, output):
        if plain_name(symbol) in stand_ins:
            run(objcopy, f"--redefine-sym={symbol}=faulty_{plain_name(symbol)}", output)


def check(path, *compiler):
    symbols = imports(compiler, path)
    if "faulty_malloc" not in symbols:
        sys.exit("malloc was not redirected")
    missed = [name for name in symbols if not name.startswith("faulty_") and not INFALLIBLE.fullmatch(plain_name(name))]
    if missed:
        sys.exit(f"the library imports {', '.join(missed)}, which the sweep cannot fail: "
                 "add a stand-in to faults.c or, if it never fails, its name to INFALLIBLE")


if __name__ == "__main__":
    {"make": make, "check": check}[sys.argv[1]](*sys.argv[2:])
