"""cushim run, with fake drivers and the mock."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ENV = {
    name: value
    for name, value in os.environ.items()
    if not name.startswith(("CUSHIM_", "LD_")) and name != "GLIBC_TUNABLES"
} | {"FAKE_FIRST_GIVES": "803"}
CUSHIM = ENV["CUSHIM"]
HERE = Path(__file__).resolve().parent
FIXTURES = HERE / "../loader/fixtures"
COMPILER = "libnvidia-ptxjitcompiler.so.1"

GOOD = "init=0 version=12020 load=0\n"
MISFIT = "init=803 version=12010 load=0\n"
STAND_IN = "init=100 version=0 load=3\n"
BEHIND_A_MISFIT = {"LD_LIBRARY_PATH": "misfit:good"}
NO_DRIVER = {"CUSHIM_DRIVER": "none"}

needs_glibc = unittest.skipUnless("HOOK" in ENV, "only glibc has hooks, and knows a library by its soname")
needs_no_sanitizer = unittest.skipIf("UNDER_A_SANITIZER" in ENV, "a plain program cannot load what this build makes")


def start(*command, **variables):
    return subprocess.run(command, env=ENV | variables, capture_output=True, encoding="utf-8", timeout=100)


def run(*arguments, **variables):
    return start(CUSHIM, "run", *arguments, **variables)


def build(target, *arguments, check=True):
    Path(target).parent.mkdir(exist_ok=True)
    command = [*shlex.split(ENV["C_COMPILER"]), "-D_GNU_SOURCE", *arguments, "-ldl", "-o", target]
    return subprocess.run(command, check=check, stderr=None if check else subprocess.DEVNULL).returncode == 0


def build_library(target, *arguments):
    build(target, "-shared", "-fPIC", f"-Wl,-soname,{Path(target).name}", *arguments)


def build_user(target, *flags, check=True):
    return build(target, HERE / "driver_user.c", *flags, check=check)


def source(name, text):
    Path(name).write_text(text)
    return name


def setUpModule():
    """The files are built here, and not by Meson, so that they are the same under every sanitizer."""
    scratch = tempfile.TemporaryDirectory()
    unittest.addModuleCleanup(scratch.cleanup)
    os.chdir(scratch.name)
    includes = [f"-I{HERE}/../../src", f"-I{HERE}/../../src/loader/generator/standins", *shlex.split(ENV["CUDA_FLAGS"])]
    for folder, kind in {"misfit": "FIRST", "good": "SECOND", "stub": "STUB"}.items():
        build_library(f"{folder}/libcuda.so.1", FIXTURES / "fake_driver.c", f"-DVERSION=FAKE_{kind}", *includes)
        build_library(f"{folder}/{COMPILER}", FIXTURES / "fake_compiler.c", f"-DVERSION=FAKE_{kind}")
        Path(folder, "libcuda.so").symlink_to("libcuda.so.1")
    build_user("opens")
    build_user("linked", "-DLINKED", "-Lstub", "-lcuda", "-Wl,-z,now")


class Case(unittest.TestCase):
    def expect(self, ran, output):
        self.assertEqual((ran.stdout, ran.stderr, ran.returncode), (output, "", 0))

    def skip_if_the_host_has_a_driver(self):
        if start(CUSHIM, "doctor").returncode != 3:
            self.skipTest("this host has a driver")

    def install(self, prefix):
        """Gives the command, in a copy of what is installed for it."""
        folder = Path(prefix, "bin", ENV["STAND_IN_FROM_BINDIR"])
        Path(prefix, "bin").mkdir(parents=True)
        folder.mkdir(parents=True)
        for name in {"STAND_IN", "HOOK"} & ENV.keys():
            shutil.copy(ENV[name], folder)
        return shutil.copy(CUSHIM, Path(prefix, "bin").resolve())


class Process(Case):
    def test_the_status_is_the_programs_or_says_why_it_did_not_run(self):
        self.assertEqual(run("--", "sh", "-c", "exit 42").returncode, 42)
        self.assertEqual(run("--", "sh", "-c", "kill $$").returncode, -signal.SIGTERM)
        self.assertEqual(run("--", "no-such-program").returncode, 127)
        self.assertEqual(run("--", "/dev/null").returncode, 126)

    def test_the_program_is_the_process_that_was_started_and_leaves_no_file(self):
        script = "trap 'echo caught' USR1; echo $$; read line; echo $line; read line"
        with tempfile.TemporaryDirectory() as folder:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": folder}
            variables = ENV | {"TMPDIR": folder, "HOME": folder, "XDG_RUNTIME_DIR": folder}
            with subprocess.Popen([CUSHIM, "run", "sh", "-c", script], env=variables, **pipes) as process:
                self.assertEqual(process.stdout.readline(), f"{process.pid}\n")
                process.send_signal(signal.SIGUSR1)
                print("input", file=process.stdin, flush=True)
                self.assertEqual(process.stdout.readline(), "caught\n")
                process.kill()
            self.assertEqual(os.listdir(folder), [])

    def test_the_probe_leaves_no_trace_in_the_programs_signals_or_descriptors(self):
        def state(*launcher, prepare):
            commands = ["grep", "-E", "^S(ig|hd)(Pnd|Blk|Ign)", "/proc/self/status"], ["ls", "/proc/self/fd"]
            return [subprocess.check_output([*launcher, *words], env=ENV, preexec_fn=prepare) for words in commands]

        for prepare in (
            lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN),
            lambda: signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD]),
        ):
            self.assertEqual(state(CUSHIM, "run", prepare=prepare), state(prepare=prepare))


class Choice(Case):
    def test_a_program_gets_the_driver_behind_a_stub_a_misfit_or_an_empty_file(self):
        Path("empty").mkdir()
        Path("empty/libcuda.so.1").touch()
        for folder in "stub", "misfit", "empty":
            for program in "./linked", "./opens":
                with self.subTest(folder=folder, program=program):
                    self.assertNotEqual(start(program, LD_LIBRARY_PATH=f"{folder}:good").stdout, GOOD)
                    self.expect(run(program, LD_LIBRARY_PATH=f"{folder}:good"), GOOD)

    def test_a_run_path_does_not_get_in_the_way(self):
        for tags in "--disable-new-dtags", "--enable-new-dtags":
            for flags in [], ["-DLINKED", "-Lstub", "-lcuda"]:
                with self.subTest(tags=tags, flags=flags):
                    build_user("with_path", *flags, f"-Wl,{tags},-rpath,$ORIGIN/misfit")
                    self.assertIn("init=803 ", start("./with_path").stdout)
                    self.expect(run("./with_path", CUSHIM_DRIVER="good/libcuda.so.1"), GOOD)
                    self.expect(run("./with_path", **NO_DRIVER), STAND_IN)

    def test_the_name_with_no_version_gives_the_same_driver(self):
        self.expect(run("./opens", "libcuda.so", LD_LIBRARY_PATH="stub:good"), GOOD)
        self.expect(run("./opens", "libcuda.so", LD_LIBRARY_PATH="good", **NO_DRIVER), STAND_IN)

    def test_a_library_that_is_opened_by_its_path_is_left_alone(self):
        ran = run("./opens", "misfit/libcuda.so.1", **NO_DRIVER)
        self.assertEqual(ran.stdout, "init=803 version=12010 load=221\n")

    def test_children_get_it_in_any_folder(self):
        script = "import os, subprocess; subprocess.run([os.path.abspath('linked')], cwd='/', close_fds=True)"
        for variables in BEHIND_A_MISFIT, {"CUSHIM_DRIVER": "good/libcuda.so.1"}:
            self.expect(run(sys.executable, "-c", script, **variables), GOOD)

    def test_with_no_driver_it_gets_the_stand_in_quietly(self):
        self.skip_if_the_host_has_a_driver()
        self.assertEqual(start("./linked").returncode, 127)
        for program in "./linked", "./opens":
            self.expect(run(program), STAND_IN)
            self.expect(run(program, LD_LIBRARY_PATH="stub"), STAND_IN)

    def test_a_driver_with_no_gpu_is_still_the_driver(self):
        ran = run("./linked", LD_LIBRARY_PATH="stub:misfit", FAKE_FIRST_GIVES="100")
        self.expect(ran, "init=100 version=12010 load=0\n")

    def test_a_misfit_with_nothing_better_gives_its_own_error(self):
        self.skip_if_the_host_has_a_driver()
        self.expect(run("./linked", LD_LIBRARY_PATH="stub:misfit"), MISFIT)

    def test_a_wrong_path_gives_the_stand_in_and_a_warning(self):
        ran = run("./linked", CUSHIM_DRIVER="/no/such\x1b.so", LD_LIBRARY_PATH="good")
        self.assertEqual((ran.returncode, ran.stdout), (0, STAND_IN))
        self.assertRegex(ran.stderr, r"^cushim run: the program gets no GPU: .*/no/such\\x1b.so does not exist.*\n$")

    def test_a_driver_that_hangs_or_crashes_gives_the_stand_in_and_a_warning(self):
        Path("bad").mkdir()
        shutil.copy(ENV["BAD"], "bad/libcuda.so.1")
        for mode, fault in {"hang": "hung", "crash": "crashed", "crash-on-load": "crashed", "exit": "ended"}.items():
            for program, output in {"./linked": STAND_IN, ENV["PROBE"]: "available=0 version=0; path=none"}.items():
                with self.subTest(mode=mode, program=program):
                    timeout = "0.2" if mode == "hang" else "60"
                    ran = run("--timeout", timeout, program, LD_LIBRARY_PATH="bad", BAD_DRIVER=mode)
                    self.assertEqual((ran.returncode, ran.stdout[: len(output)]), (0, output))
                    self.assertIn(f"the program gets no GPU: the driver {fault}", ran.stderr)

    def test_verbose_says_what_was_chosen_and_why(self):
        ran = run("--verbose", "./linked", LD_LIBRARY_PATH="stub:misfit:good")
        self.assertEqual(ran.stdout, GOOD)
        for line in "stub/libcuda.so.1 is the CUDA toolkit's stub", "misfit/libcuda.so.1 cannot drive":
            self.assertIn(line, ran.stderr)
        self.assertIn(f"gets the driver {Path('good/libcuda.so.1').resolve()}, through", ran.stderr)
        self.assertRegex(run("--verbose", "true", **NO_DRIVER).stderr, 'is "none".*\n.*gets the stand-in /')


class StandIn(Case):
    def test_it_answers_as_the_drop_in_does_but_for_cuGetProcAddress(self):
        of_the_drop_in = start(ENV["DROP_INS_ANSWERS"], **NO_DRIVER).stdout.splitlines()
        of_the_stand_in = run(ENV["STAND_INS_ANSWERS"], **NO_DRIVER).stdout.splitlines()
        self.assertLessEqual({"cuInit 100", "cuMemAlloc_v2 3", "version 0, 0", "flags 1"}, set(of_the_stand_in))
        differing = {line.split()[0] for line in set(of_the_drop_in) ^ set(of_the_stand_in)}
        self.assertEqual(differing, {"cuGetProcAddress", "cuGetProcAddress_v2"})

    @needs_glibc
    def test_whoever_fetches_its_functions_sees_a_driver_with_no_gpu(self):
        script = """if True:
            from ctypes import *
            def fetch(name, version):
                function = c_void_p()
                assert CDLL("libcuda.so.1").cuGetProcAddress_v2(name, byref(function), version, c_uint64(), None) == 0
                return function.value and CFUNCTYPE(c_int, c_void_p)(function.value)
            print(fetch(b"cuInit", 2000)(None), fetch(b"cuNewerThanTheHeaders", 15010)(None), fetch(b"", 0))
            version = c_int()
            print(fetch(b"cuDriverGetVersion", 2020)(byref(version)), version.value)
        """
        self.expect(run(sys.executable, "-c", script, **NO_DRIVER), "100 3 None\n0 15010\n")

    def test_cushim_does_not_take_it_for_a_driver(self):
        self.skip_if_the_host_has_a_driver()
        for options in [], ["--preload"]:
            facts = json.loads(run(*options, CUSHIM, "doctor", "--json").stdout)
            self.assertEqual((facts["status"], facts["driver"]), ("no_driver", None))
        self.assertRegex(run(ENV["PROBE"], "libcuda.so.1").stdout, "path=none; .* is the stand-in of cushim run")

    def test_a_moved_prefix_finds_it(self):
        self.expect(start(self.install("moved prefix é"), "run", "./linked", **NO_DRIVER), STAND_IN)

    def test_a_lone_copy_of_the_command_lacks_only_the_stand_in(self):
        Path("lone/bin").mkdir(parents=True)
        lone = shutil.copy(CUSHIM, "lone/bin")
        self.expect(start(lone, "run", "./linked", **BEHIND_A_MISFIT), GOOD)
        ran = start(lone, "run", "./linked", **NO_DRIVER)
        self.assertEqual((ran.returncode, ran.stdout), (125, ""))
        self.assertIn("install cushim again", ran.stderr)


class Nesting(Case):
    def test_cushim_in_the_program_gets_the_same_driver(self):
        facts = json.loads(run(CUSHIM, "doctor", "--json", **BEHIND_A_MISFIT).stdout)
        self.assertEqual(facts["driver"]["path"], str(Path("good/libcuda.so.1").resolve()))
        ran = run("sh", "-c", 'cd / && exec "$0"', ENV["PROBE"], CUSHIM_DRIVER="good/libcuda.so.1")
        self.assertIn("version=12020;", ran.stdout)

    def test_an_inner_run_makes_its_own_choice(self):
        for options in [], ["--preload"]:
            self.expect(run(*options, CUSHIM, "run", "./linked", **BEHIND_A_MISFIT), GOOD)
            inner = [CUSHIM, "run", "./linked"]
            self.expect(run(*options, "env", "CUSHIM_DRIVER=none", *inner, **BEHIND_A_MISFIT), STAND_IN)
            self.expect(run(*options, "env", "CUSHIM_DRIVER=good/libcuda.so.1", *inner, **NO_DRIVER), GOOD)

    @needs_no_sanitizer
    def test_the_mock_wins_inside_and_outside(self):
        mock = [CUSHIM, "mock", "--driver-version", "12.4", "--"]
        for words in [CUSHIM, "run", *mock], [CUSHIM, "run", "--preload", *mock], [*mock, CUSHIM, "run"]:
            self.assertIn("init=0 version=12040 ", start(*words, "./linked", **BEHIND_A_MISFIT).stdout)


@needs_glibc
class Surroundings(Case):
    def test_the_drivers_file_may_have_any_name_and_path(self):
        folder = Path("a b:c;d=é\n")
        folder.mkdir()
        shutil.copy(f"good/{COMPILER}", folder)
        driver = shutil.copy("good/libcuda.so.1", folder / "driver")
        Path("link").symlink_to(driver)
        for program in "./linked", "./opens":
            for path in driver, "link":
                self.expect(run(program, CUSHIM_DRIVER=path, LD_LIBRARY_PATH="misfit"), GOOD)
        ran = run("--preload", "./linked", CUSHIM_DRIVER=driver)
        self.assertEqual((ran.returncode, ran.stdout), (125, ""))
        self.assertIn("a space or a colon", ran.stderr)

    def test_no_other_library_changes_and_none_is_loaded_early(self):
        for folder, number in {"misfit": 1, "good": 2}.items():
            build_library(f"{folder}/libother.so", source("other.c", f"int other(void) {{ return {number}; }}"))
        build("other", source("main.c", "int other(void); int main(void) { return other(); }"), "-Lgood", "-lother")
        self.assertEqual(run("./other", **BEHIND_A_MISFIT).returncode, 1)
        self.assertNotRegex(run("cat", "/proc/self/maps", **BEHIND_A_MISFIT).stdout, "libcuda|libnvidia")

    def test_a_preloaded_wrapper_is_still_called(self):
        build_library("wrapper/wrapper.so", FIXTURES / "wrapper.c")
        for options in [], ["--preload"]:
            ran = run(*options, "./linked", LD_PRELOAD="wrapper/wrapper.so", **BEHIND_A_MISFIT)
            self.expect(ran, GOOD.replace("12020", "12021"))

    def test_a_program_may_overwrite_its_environment(self):
        text = """#include <string.h>
            __attribute__((constructor)) static void retitle(int count, char **arguments, char **variables)
            { while (*variables) memset(*variables, ' ', strlen(*variables)), variables++; }"""
        build_user("retitles", source("retitle.c", text))
        self.expect(run("./retitles", **BEHIND_A_MISFIT), GOOD)

    def build_with_static_tls(self, name, size):
        text = f'__attribute__((tls_model("initial-exec"))) __thread char {name}[{size}];'
        build_library(f"tls/lib{name}.so", source("tls.c", f"{text} char *get_{name}(void) {{ return {name}; }}"))
        return f"tls/lib{name}.so"

    def test_libraries_with_much_static_tls_load(self):
        for sizes in [900], [1100], [2632], [700, 700, 700], [24_000, 800_000]:
            with self.subTest(sizes):
                for number, size in enumerate(sizes):
                    self.build_with_static_tls(f"tls{number}", size)
                libraries = [f"-ltls{number}" for number in range(len(sizes))]
                build_user("has_tls", "-Wl,--no-as-needed,-rpath,$ORIGIN/tls", "-Ltls", *libraries)
                self.expect(run("./has_tls", **BEHIND_A_MISFIT), GOOD)

    def test_a_library_whose_tls_only_another_takes_as_static_loads(self):
        build_library("tls/libowner.so", source("owner.c", "__thread char big[8192];"))
        text = 'extern __thread char big[] __attribute__((tls_model("initial-exec"))); char *get(void) { return big; }'
        build_library("tls/libtaker.so", source("taker.c", text))
        build_user("takes_tls", "-Wl,--no-as-needed,-rpath,$ORIGIN/tls", "-Ltls", "-ltaker", "-lowner")
        self.expect(run("./takes_tls", **BEHIND_A_MISFIT), GOOD)

    def test_a_script_that_is_started_again_keeps_its_arguments_and_variables(self):
        Path(source("script", '#!/bin/sh -e\necho "$0,$1,$2,$KEPT,$GLIBC_TUNABLES"')).chmod(0o755)
        words = ["env", f"LD_PRELOAD={self.build_with_static_tls('big', 5000)}", "./script", "a b", ""]
        tunables = "glibc.malloc.perturb=1:glibc.rtld.optional_static_tls=600"
        said = run(*words, KEPT="yes", GLIBC_TUNABLES=tunables).stdout
        self.assertRegex(said, f"^./script,a b,,yes,{tunables}:glibc.rtld.optional_static_tls=5...\n$")
        self.assertEqual(run(*words[2:]).stdout, "./script,a b,,,\n")

    def test_a_program_whose_code_has_run_is_not_started_again(self):
        text = f"""#include <dlfcn.h>
            #include <unistd.h>
            __attribute__((constructor)) static void early(void)
            {{ if (write(1, "once ", 5) == 5) dlopen("{self.build_with_static_tls('late', 5000)}", RTLD_NOW); }}"""
        build_library("tls/libearly.so", source("early.c", text))
        self.expect(run("env", "LD_PRELOAD=tls/libearly.so", "./opens", **BEHIND_A_MISFIT), "once " + GOOD)

    def test_programs_built_with_sanitizers_start(self):
        for kind in "address", "thread", "leak":
            with self.subTest(kind):
                built = build_user("checked", f"-fsanitize={kind}", check=False)
                if not built or start("./checked", LD_LIBRARY_PATH="good").stdout != GOOD:
                    self.skipTest("that sanitizer does not work here")
                for options in [], ["--preload"]:
                    self.expect(run(*options, "./checked", ASAN_OPTIONS="", **BEHIND_A_MISFIT), GOOD)

    def test_only_valgrind_is_spared_the_hook(self):
        Path(source("valgrind", "#!/bin/sh")).chmod(0o755)
        self.assertIn("through LD_AUDIT", run("--verbose", CUSHIM, "--version").stderr)
        self.assertIn("through LD_PRELOAD", run("--verbose", "env", "./valgrind").stderr)

    def test_a_prefix_that_the_hooks_variable_cannot_hold_is_preloaded(self):
        for prefix in "with:colon", "long" * 60:
            self.expect(start(self.install(prefix), "run", "./linked", **BEHIND_A_MISFIT), GOOD)


if __name__ == "__main__":
    unittest.main()
