#include "scene.h"
#include "suite.h"

#include <pthread.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "support/system.h"

struct task {
    void (*function)(void *);
    void *argument;
};

struct descriptor_message {
    struct msghdr header;
    struct iovec payload;
    char byte;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static pid_t peer;
static int channel = -1;

static void *run_task(void *argument)
{
    const struct task *task = argument;
    task->function(task->argument);
    return NULL;
}

void on_thread(void (*function)(void *), void *argument)
{
    pthread_t thread;
    struct task task = {function, argument};
    if (pthread_create(&thread, NULL, run_task, &task) != 0 || pthread_join(thread, NULL) != 0)
        abort();
}

void note_ending(int wait_status)
{
    if (!WIFSIGNALED(wait_status))
        note(" EXITED=%d", WEXITSTATUS(wait_status));
    else if (WTERMSIG(wait_status) == SIGALRM)
        note(" TIMED-OUT");
    else
        note(" SIGNAL=%d", WTERMSIG(wait_status));
}

static void reap(pid_t pid)
{
    int status;
    if (waitpid(pid, &status, 0) != pid)
        abort();
    if (status != 0)
        note_ending(status);
}

void in_forked_child(void (*function)(void *), void *argument)
{
    pid_t pid = fork();
    if (pid < 0)
        abort();
    if (pid == 0) {
        alarm(CASE_SECONDS);
        function(argument);
        _exit(0);
    }
    reap(pid);
}

void start_peer(void (*function)(void))
{
    peer = fork_with_socket(SOCK_SEQPACKET, &channel);
    if (peer == 0)
        alarm(CASE_SECONDS);
    open_primary();
    if (peer == 0) {
        function();
        _exit(0);
    }
}

void join_peer(void)
{
    reap(peer);
}

void kill_peer(void)
{
    if (kill(peer, SIGKILL) != 0 || waitpid(peer, NULL, 0) != peer)
        abort();
}

/* If the other process has gone, this one exits too. The answer then shows how far the case got. */
static void require_transfer(ssize_t done, size_t size)
{
    if (done != (ssize_t)size)
        _exit(0);
}

void send_bytes(const void *bytes, size_t size)
{
    require_transfer(send(channel, bytes, size, MSG_NOSIGNAL), size);
}

void receive_bytes(void *bytes, size_t size)
{
    require_transfer(recv(channel, bytes, size, 0), size);
}

static struct cmsghdr *prepare(struct descriptor_message *message)
{
    memset(message, 0, sizeof *message);
    message->payload = (struct iovec){&message->byte, 1};
    message->header.msg_iov = &message->payload;
    message->header.msg_iovlen = 1;
    message->header.msg_control = message->control;
    message->header.msg_controllen = sizeof message->control;
    return (void *)message->control;
}

void send_descriptor(int descriptor)
{
    struct descriptor_message message;
    struct cmsghdr *control = prepare(&message);
    control->cmsg_level = SOL_SOCKET;
    control->cmsg_type = SCM_RIGHTS;
    control->cmsg_len = CMSG_LEN(sizeof descriptor);
    memcpy(CMSG_DATA(control), &descriptor, sizeof descriptor);
    require_transfer(sendmsg(channel, &message.header, MSG_NOSIGNAL), 1);
}

int receive_descriptor(void)
{
    int descriptor;
    struct descriptor_message message;
    struct cmsghdr *control = prepare(&message);
    require_transfer(recvmsg(channel, &message.header, 0), 1);
    memcpy(&descriptor, CMSG_DATA(control), sizeof descriptor);
    return descriptor;
}

void give_turn(void)
{
    send_bytes("", 1);
}

void await_turn(void)
{
    receive_bytes(OUT(char), 1);
}
