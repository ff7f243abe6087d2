/*
 * A libFuzzer target for IPC handles, and for the messages that carry them. It needs no driver.
 *
 * The input is a byte of options, then what a peer sends: pieces that are each a length, a count of descriptors, and
 * that many bytes. Its first 192 bytes are also read as a handle.
 */
#include <cushim/ipc.h>

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "../tests/api/ipc/format.h"

enum {
    HANDLE_SIZE = sizeof((cushim_ipc_handle){0}.bytes),
    MOST_PIECES = 32,
    MOST_DESCRIPTORS = 3,
    OPTION_SEQPACKET = 1,
    OPTION_MEND_CHECKSUMS = 2
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool holds)
{
    if (!holds)
        abort();
}

/* Corrects the checksum, which the fuzzer would never guess. */
static void mend(cushim_ipc_handle *handle)
{
    *handle = handle_with(*handle, 0, 0, 0);
}

static void read_handle(const cushim_ipc_handle *handle)
{
    cushim_ipc_info info;
    cushim_status status = cushim_ipc_describe(handle, &info), verdict = cushim_ipc_check(handle);
    if (status != CUSHIM_OK) {
        require(status == CUSHIM_ERROR_BAD_HANDLE && verdict == status && info.kind == 0 && info.size == 0);
        return;
    }
    require(info.kind == CUSHIM_IPC_MEMORY ? info.size > 0 : info.kind == CUSHIM_IPC_EVENT && info.size == 0);
    uint64_t end = handle_field(handle, AT_OFFSET, 8) + info.size;
    require(end >= info.size && end <= handle_field(handle, AT_ALLOCATION_SIZE, 8));
    require(verdict == CUSHIM_OK || verdict == CUSHIM_ERROR_PEER_GONE || verdict == CUSHIM_ERROR_BAD_HANDLE);
}

static void send_piece(int socket, const void *bytes, size_t size, int fd, size_t copies)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(MOST_DESCRIPTORS * sizeof fd)] = {0};
    struct cmsghdr rights = {
        .cmsg_len = CMSG_LEN(copies * sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(control, &rights, sizeof rights);
    for (size_t i = 0; i < copies; i++)
        memcpy(control + CMSG_LEN(i * sizeof fd), &fd, sizeof fd);
    struct msghdr message = {.msg_iov = &(struct iovec){(void *)bytes, size},
                             .msg_iovlen = 1,
                             .msg_control = copies ? control : NULL,
                             .msg_controllen = copies ? CMSG_SPACE(copies * sizeof fd) : 0};
    require(sendmsg(socket, &message, MSG_DONTWAIT) == (ssize_t)size);
}

static void send_pieces(int socket, int fd, unsigned options, const uint8_t *data, size_t size)
{
    for (int pieces = 0; size >= 2 && pieces < MOST_PIECES; pieces++) {
        size_t length = data[0] < size - 2 ? data[0] : size - 2;
        cushim_ipc_handle piece = {0};
        memcpy(&piece, data + 2, length);
        if (options & OPTION_MEND_CHECKSUMS)
            mend(&piece);
        send_piece(socket, &piece, length, fd, data[1] % (MOST_DESCRIPTORS + 1));
        data += 2 + length;
        size -= 2 + length;
    }
}

static void receive_all(int socket)
{
    cushim_ipc_handle handle;
    cushim_status status;
    while ((status = cushim_ipc_receive(socket, &handle, 0)) != CUSHIM_ERROR_PEER_GONE) {
        require(status == CUSHIM_OK || (status == CUSHIM_ERROR_BAD_HANDLE && !handle.has_fd));
        read_handle(&handle);
        cushim_ipc_close(&handle);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    cushim_ipc_handle handle = {0};
    memcpy(handle.bytes, data, size < HANDLE_SIZE ? size : HANDLE_SIZE);
    read_handle(&handle);
    mend(&handle);
    read_handle(&handle);

    int ends[2], witness[2];
    require(socketpair(AF_UNIX, data[0] & OPTION_SEQPACKET ? SOCK_SEQPACKET : SOCK_STREAM, 0, ends) == 0);
    require(pipe2(witness, O_NONBLOCK) == 0);
    send_pieces(ends[1], witness[1], data[0], data + 1, size - 1);
    close(ends[1]);
    close(witness[1]);
    receive_all(ends[0]);
    close(ends[0]);
    /* The pipe ends only when every copy that was sent has been closed. */
    char byte;
    require(read(witness[0], &byte, 1) == 0);
    close(witness[0]);
    return 0;
}
