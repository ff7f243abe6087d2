/* Running the probes in a scratch folder that has the fake drivers in first/, second/ and stub/, and an empty bad/. */
#pragma once

#include <stdio.h>

#include "support/process.h"
#include "support/test.h"

#include "fixtures/fake_driver.h"

#define RUN "$MESON_EXE_WRAPPER "
/* Takes a command that may mount things, and holds no single quote. */
#define IN_A_MOUNT_NAMESPACE(command) "unshare --map-root-user --mount sh -c '" command "'"
#define WITH_KERNEL_MODULE(release, command)                                                        \
    IN_A_MOUNT_NAMESPACE("mount -t tmpfs none /sys && mkdir -p /sys/module/nvidia && echo " release \
                         " > /sys/module/nvidia/version && " command)

static inline int make_folders(void **state)
{
    return enter_scratch_folder(state) ||
           run_shell("mkdir first second stub bad && cp \"$FIRST_DRIVER\" first/libcuda.so.1 && "
                     "cp \"$SECOND_DRIVER\" second/libcuda.so.1 && cp \"$STUB_DRIVER\" stub/libcuda.so.1")
               ->status;
}

static inline void name_as_release(const char *folder, const char *release)
{
    const char *command = "cd %s && cp libcuda.so.1 libcuda.so.%s && ln -sf libcuda.so.%s libcuda.so.1";
    assert_int_equal(run_shell(command, folder, release, release)->status, 0);
}

static inline const char *expect_version(const struct outcome *outcome, int version)
{
    char expected[64];
    snprintf(expected, sizeof expected, "available=%d version=%d;", version != 0, version);
    assert_int_equal(outcome->status, 0);
    assert_contains(outcome->output, expected);
    return outcome->output;
}

static inline void skip_if_the_host_has_a_driver(void)
{
    if (!strstr(run_shell(RUN "\"$PROBE\"")->output, "path=none"))
        skip();
}

static inline void skip_without_mount_namespaces(void)
{
    if (run_shell(IN_A_MOUNT_NAMESPACE("mount -t tmpfs none /run") " 2>/dev/null")->status != 0)
        skip();
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, make_folders, leave_scratch_folder)
