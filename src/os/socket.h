/* Local sockets, which can carry a descriptor to another process. A call that fails sets errno. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum cushim_socket_kind {
    CUSHIM_SOCKET_UNKNOWN,    /* the system would not say */
    CUSHIM_SOCKET_UNSUITABLE, /* it is no socket, or one that would drop a descriptor silently */
    CUSHIM_SOCKET_STREAM,
    CUSHIM_SOCKET_MESSAGES
};

enum cushim_socket_kind cushim_socket_kind_of(int socket);

/* What arrived along with the bytes. Zero it before the first receive, since each receive adds to it. */
struct cushim_socket_extras {
    size_t descriptor_count; /* that the peer sent; all but the first have been closed */
    bool has_descriptor;
    int descriptor;
    bool descriptors_lost;
    bool message_cut; /* it was longer than the room for it */
};

/* Neither waits or raises a signal. Both give the count of bytes, or -1. @p descriptor may be NULL. */
ptrdiff_t cushim_socket_send(int socket, const void *bytes, size_t size, const int *descriptor);
ptrdiff_t cushim_socket_receive(int socket, void *bytes, size_t size, struct cushim_socket_extras *extras);

/* The count of bytes that are waiting to be received, or -1. */
int cushim_socket_queued(int socket);

/* 1 if the peer hangs up within this time, 0 if not, and -1 if the system would not say. */
int cushim_socket_hung_up(int socket, int within_ms);
