#include "os/socket.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "os/descriptor.h"

/* Older headers lack it. With SO_PASSPIDFD set, each message brings one more descriptor. */
#ifndef SCM_PIDFD
#define SCM_PIDFD 4
#endif

enum {
    MOST_DESCRIPTORS = 253 /* in one message */
};

static int socket_option(int socket, int name)
{
    int value;
    socklen_t size = sizeof value;
    return getsockopt(socket, SOL_SOCKET, name, &value, &size) == 0 ? value : -1;
}

enum cushim_socket_kind cushim_socket_kind_of(int socket)
{
    int family = socket_option(socket, SO_DOMAIN), type = family < 0 ? -1 : socket_option(socket, SO_TYPE);
    if (type < 0 && errno != EBADF && errno != ENOTSOCK)
        return CUSHIM_SOCKET_UNKNOWN;
    if (family != AF_UNIX)
        return CUSHIM_SOCKET_UNSUITABLE;
    return type == SOCK_STREAM ? CUSHIM_SOCKET_STREAM : CUSHIM_SOCKET_MESSAGES;
}

ptrdiff_t cushim_socket_send(int socket, const void *bytes, size_t size, const int *descriptor)
{
    struct iovec part = {(void *)bytes, size};
    struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {0};
    if (descriptor) {
        message.msg_control = control;
        message.msg_controllen = sizeof control;
        struct cmsghdr rights = {.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(control, &rights, sizeof rights);
        memcpy(control + CMSG_LEN(0), descriptor, sizeof(int));
    }
    return sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
}

static void take_descriptors(const struct msghdr *message, struct cushim_socket_extras *extras)
{
    const char *control = message->msg_control;
    struct cmsghdr header;
    for (size_t at = 0; at + sizeof header <= message->msg_controllen; at += CMSG_ALIGN(header.cmsg_len)) {
        memcpy(&header, control + at, sizeof header);
        if (header.cmsg_len < sizeof header)
            break;
        if (header.cmsg_level != SOL_SOCKET || (header.cmsg_type != SCM_RIGHTS && header.cmsg_type != SCM_PIDFD))
            continue;
        for (size_t used = CMSG_LEN(0); used + sizeof(int) <= header.cmsg_len; used += sizeof(int)) {
            int fd;
            memcpy(&fd, control + at + used, sizeof fd);
            if (header.cmsg_type == SCM_RIGHTS && extras->descriptor_count++ == 0) {
                extras->descriptor = cushim_descriptor_move_up(fd);
                extras->has_descriptor = extras->descriptor >= 0;
                extras->descriptors_lost |= !extras->has_descriptor;
            } else {
                close(fd);
            }
        }
    }
    extras->descriptors_lost |= (message->msg_flags & MSG_CTRUNC) != 0;
}

ptrdiff_t cushim_socket_receive(int socket, void *bytes, size_t size, struct cushim_socket_extras *extras)
{
    struct iovec part = {bytes, size};
    /* With room for credentials and a security label, should the socket's owner have asked for those. */
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(MOST_DESCRIPTORS * sizeof(int)) + 1024];
    struct msghdr message = {
        .msg_iov = &part, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
    ssize_t got = recvmsg(socket, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    /* If the peer closed with data unread, this error comes once, ahead of the messages that the peer had sent. */
    if (got < 0 && errno == ECONNRESET)
        got = recvmsg(socket, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (got >= 0) {
        take_descriptors(&message, extras);
        extras->message_cut |= (message.msg_flags & MSG_TRUNC) != 0;
    }
    return got;
}

int cushim_socket_queued(int socket)
{
    int queued;
    return ioctl(socket, FIONREAD, &queued) == 0 ? queued : -1;
}

int cushim_socket_hung_up(int socket, int within_ms)
{
    struct pollfd watched = {.fd = socket, .events = POLLRDHUP};
    int ready = poll(&watched, 1, within_ms);
    return ready < 0 && errno == EINTR ? poll(&watched, 1, 0) : ready;
}
