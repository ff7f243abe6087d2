/* For the examples that are several processes, any of which may be killed. */
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include "check.h"

enum {
    SETUP_TIMEOUT_MS = 30 * 1000
};

/* False when the peer has gone. Any other failure ends the program. */
static inline bool peer_lives(cushim_status status)
{
    if (status != CUSHIM_ERROR_PEER_GONE)
        check(status);
    return status == CUSHIM_OK;
}

static inline int open_socket(const char *path, bool listens)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (snprintf(address.sun_path, sizeof address.sun_path, "%s", path) >= (int)sizeof address.sun_path) {
        fprintf(stderr, "%s: the path is too long for a socket\n", path);
        exit(2);
    }
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    const struct sockaddr *name = (const struct sockaddr *)&address;
    if (fd < 0 ||
        (listens ? bind(fd, name, sizeof address) || listen(fd, SOMAXCONN) : connect(fd, name, sizeof address))) {
        perror(path);
        exit(EXIT_FAILURE);
    }
    return fd;
}
