/* Judging whether an exporter has died. None of this needs a driver. */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "format.h"
#include "os/linux/procfs.h"
#include "own_handle.h"
#include "peer.h"

enum {
    NEW_TIME_NAMESPACE = 0x80,
    NOBODY = 65534
};

static void export_and_stay(int socket)
{
    cushim_ipc_handle handle = own_handle(-1);
    handle_send(socket, &handle);
    await_hang_up(socket);
}

/* As from a kernel whose pidfds all look alike. */
static cushim_ipc_handle without_pidfd(cushim_ipc_handle handle)
{
    return handle_with(handle, AT_PIDFD_INODE, 4, 0);
}

static void assert_verdict(cushim_ipc_handle handle, cushim_status verdict)
{
    assert_fails(cushim_ipc_check(&handle), verdict, "");
}

static void follow_to_its_end(int socket)
{
    (void)socket;
    struct peer exporter = peer_start(export_and_stay);
    cushim_ipc_handle handle = handle_receive(exporter.socket);
    assert_verdict(handle, CUSHIM_OK);
    peer_kill_unreaped(exporter);
    assert_verdict(handle, CUSHIM_ERROR_PEER_GONE);
    peer_kill(exporter);
    assert_fails(cushim_ipc_check(&handle), CUSHIM_ERROR_PEER_GONE, "has died");
}

DEFINE_TEST(a_zombie_has_died_and_a_child_is_not_its_parent)
{
    assert_verdict(own_handle(-1), CUSHIM_OK);
    follow_to_its_end(-1);
}

static bool ended_by_procfs(pid_t pid, uint64_t *start_time)
{
    char path[32];
    struct cushim_procfs_stat stat;
    snprintf(path, sizeof path, "/proc/%d/stat", (int)pid);
    assert_int_equal(cushim_procfs_stat(path, &stat), 0);
    *start_time = stat.start_time;
    return stat.ended;
}

static void export_under_an_odd_name(int socket)
{
    prctl(PR_SET_NAME, "a) Z 1 (\n) Z");
    export_and_stay(socket);
}

DEFINE_TEST(proc_alone_tells_a_zombie_from_a_stopped_process_whatever_its_name)
{
    struct peer exporter = peer_start(export_under_an_odd_name);
    cushim_ipc_handle handle = handle_receive(exporter.socket);
    kill(exporter.pid, SIGSTOP);
    assert_int_equal(waitpid(exporter.pid, NULL, WUNTRACED), exporter.pid);
    uint64_t start_time;
    assert_false(ended_by_procfs(exporter.pid, &start_time));
    assert_verdict(handle, CUSHIM_OK);
    peer_kill_unreaped(exporter);
    assert_true(ended_by_procfs(exporter.pid, &start_time));
    peer_kill(exporter);
}

static void *export_from_a_thread(void *socket)
{
    sleep_ms(50);
    export_and_stay((int)(intptr_t)socket);
    _exit(0);
}

static void end_the_first_thread(int socket)
{
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, export_from_a_thread, (void *)(intptr_t)socket), 0);
    pthread_exit(NULL);
}

DEFINE_TEST(a_process_whose_first_thread_has_ended_lives)
{
    struct peer exporter = peer_start(end_the_first_thread);
    cushim_ipc_handle handle = handle_receive(exporter.socket);
    assert_verdict(handle, CUSHIM_OK);
    peer_kill(exporter);
    assert_verdict(handle, CUSHIM_ERROR_PEER_GONE);
}

DEFINE_TEST(a_process_that_started_later_is_not_the_exporter)
{
    struct peer stranger = peer_start(export_and_stay);
    cushim_ipc_handle handle = without_pidfd(handle_receive(stranger.socket));
    uint64_t start_time = handle_field(&handle, AT_START_TIME, 8);
    cushim_ipc_handle earlier = handle_with(handle, AT_START_TIME, 8, start_time - 1);
    assert_verdict(handle, CUSHIM_OK);
    /* Some sandboxes and emulators give no start times. */
    if (start_time != 0)
        assert_verdict(earlier, CUSHIM_ERROR_PEER_GONE);
    peer_finish(stranger);
    if (start_time == 0)
        skip();
}

static bool write_text(const char *path, const char *text)
{
    int fd = open(path, O_WRONLY);
    bool written = fd >= 0 && write(fd, text, strlen(text)) > 0;
    close(fd);
    return written;
}

/* Puts this process's children in a PID namespace of their own, and keeps its mounts from every other process. */
static bool isolate(int more)
{
    return unshare(CLONE_NEWPID | CLONE_NEWNS | more) == 0 && mount("", "/", "", MS_REC | MS_PRIVATE, NULL) == 0;
}

static bool mount_own_proc(const char *options)
{
    return mount("proc", "/proc", "proc", 0, options) == 0;
}

static void skip_unless_may_isolate(int more)
{
    pid_t child = fork();
    int status = 1;
    if (child == 0) {
        pid_t first = isolate(more) ? fork() : -1;
        if (first == 0)
            _exit(!mount_own_proc("") || !write_text("/proc/sys/kernel/ns_last_pid", "9") || setuid(NOBODY) != 0);
        _exit(first < 0 || waitpid(first, &status, 0) != first || status != 0);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    if (status != 0)
        skip();
}

static void (*isolated_body)(int socket);
static int outer_socket;

static void run_body_with_outer_socket(int socket)
{
    (void)socket;
    isolated_body(outer_socket);
}

static void isolate_and_run(int socket)
{
    outer_socket = socket;
    assert_true(isolate(0));
    peer_finish(peer_start(run_body_with_outer_socket));
}

/* Runs @p body as the first process of a new PID namespace, which still has the old /proc. */
static struct peer start_isolated(void (*body)(int socket))
{
    skip_unless_may_isolate(0);
    isolated_body = body;
    return peer_start(isolate_and_run);
}

static void judge_the_outside_and_export(int socket)
{
    assert_true(mount_own_proc(""));
    assert_verdict(handle_receive(socket), CUSHIM_OK);
    export_and_stay(socket);
}

DEFINE_TEST(a_peer_in_another_pid_namespace_is_never_called_dead)
{
    struct peer exporter = start_isolated(judge_the_outside_and_export);
    cushim_ipc_handle handle = own_handle(-1);
    handle_send(exporter.socket, &handle);
    handle = handle_receive(exporter.socket);
    assert_verdict(handle, CUSHIM_OK);
    peer_finish(exporter);
    assert_verdict(handle, CUSHIM_OK);
}

DEFINE_TEST(a_proc_of_another_pid_namespace_is_not_believed)
{
    peer_finish(start_isolated(follow_to_its_end));
}

static void reuse_a_pid(int socket)
{
    (void)socket;
    assert_true(mount_own_proc(""));
    assert_true(write_text("/proc/sys/kernel/ns_last_pid", "99"));
    struct peer exporter = peer_start(export_and_stay);
    cushim_ipc_handle handle = handle_receive(exporter.socket);
    peer_kill(exporter);
    sleep_ms(20);
    assert_true(write_text("/proc/sys/kernel/ns_last_pid", "99"));
    struct peer stranger = peer_start(export_and_stay);
    assert_int_equal(stranger.pid, exporter.pid);
    assert_verdict(handle_receive(stranger.socket), CUSHIM_OK);
    assert_verdict(handle, CUSHIM_ERROR_PEER_GONE);
    assert_verdict(without_pidfd(handle), CUSHIM_ERROR_PEER_GONE);
    peer_finish(stranger);
}

DEFINE_TEST(a_reused_pid_does_not_bring_the_exporter_back)
{
    peer_finish(start_isolated(reuse_a_pid));
}

static void judge_as_another_user(int socket)
{
    assert_int_equal(setuid(NOBODY), 0);
    assert_int_not_equal(access("/proc/1", F_OK), 0);
    assert_verdict(handle_receive(socket), CUSHIM_OK);
    step_done(socket);
    assert_verdict(handle_receive(socket), CUSHIM_ERROR_PEER_GONE);
}

static void hide_other_users(int socket)
{
    (void)socket;
    assert_true(mount_own_proc("hidepid=2,gid=12345"));
    struct peer exporter = peer_start(export_and_stay), judge = peer_start(judge_as_another_user);
    cushim_ipc_handle handle = handle_receive(exporter.socket);
    assert_ok(cushim_ipc_send(judge.socket, &handle, CUSHIM_FOREVER));
    step_await(judge.socket);
    peer_kill(exporter);
    handle_send(judge.socket, &handle);
    peer_finish(judge);
}

DEFINE_TEST(hidepid_does_not_make_a_peer_dead)
{
    peer_finish(start_isolated(hide_other_users));
}

static void do_without_proc(int socket)
{
    (void)socket;
    assert_int_equal(mount("none", "/proc", "tmpfs", 0, ""), 0);
    struct peer exporter = peer_start(export_and_stay);
    cushim_ipc_handle handle = handle_receive(exporter.socket);
    assert_int_equal(handle_field(&handle, AT_BOOT, 8), 0);
    assert_verdict(handle, CUSHIM_OK);
    peer_finish(exporter);
}

DEFINE_TEST(no_proc_does_not_make_a_peer_dead)
{
    peer_finish(start_isolated(do_without_proc));
}

static void shift_the_exporters_clock(int socket)
{
    assert_true(mount_own_proc(""));
    assert_int_equal(unshare(NEW_TIME_NAMESPACE), 0);
    assert_true(write_text("/proc/self/timens_offsets", "7 100000 0"));
    follow_to_its_end(socket);
}

DEFINE_TEST(a_time_namespace_does_not_make_a_peer_dead)
{
    skip_unless_may_isolate(NEW_TIME_NAMESPACE);
    peer_finish(start_isolated(shift_the_exporters_clock));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_zombie_has_died_and_a_child_is_not_its_parent),
        cmocka_unit_test(proc_alone_tells_a_zombie_from_a_stopped_process_whatever_its_name),
        cmocka_unit_test(a_process_whose_first_thread_has_ended_lives),
        cmocka_unit_test(a_process_that_started_later_is_not_the_exporter),
        cmocka_unit_test(a_peer_in_another_pid_namespace_is_never_called_dead),
        cmocka_unit_test(a_proc_of_another_pid_namespace_is_not_believed),
        cmocka_unit_test(a_reused_pid_does_not_bring_the_exporter_back),
        cmocka_unit_test(hidepid_does_not_make_a_peer_dead),
        cmocka_unit_test(no_proc_does_not_make_a_peer_dead),
        cmocka_unit_test(a_time_namespace_does_not_make_a_peer_dead),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
