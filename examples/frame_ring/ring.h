/*
 * What the producer and the consumer agree on.
 *
 * The producer owns a ring of frames and, for each slot, an event that says it is filled. The consumer owns an event
 * that says it is drained. After recording its event, a side sends the frame's number, so that the other knows that
 * there is something to wait for. Only threads wait for the peer, never streams, so either process may be killed at
 * any time.
 */
#pragma once

#include "../peers.h"

enum {
    SLOTS = 4,
    FRAME_SIZE = 1280 * 720 * 4
};

/* Every byte of a frame has this value. */
static inline unsigned char shade_of(unsigned long frame)
{
    return (unsigned char)(frame % 251 + 1);
}

static inline bool tell(int peer, unsigned long frame)
{
    return send(peer, &frame, sizeof frame, MSG_NOSIGNAL) == sizeof frame;
}

static inline bool hear(int peer, unsigned long *frame)
{
    return recv(peer, frame, sizeof *frame, 0) == sizeof *frame;
}

/* Makes this side's events and imports the other side's. */
static inline bool swap_events(cushim_device *device, int peer, cushim_event *own[SLOTS], cushim_event *theirs[SLOTS])
{
    bool lives = true;
    for (int slot = 0; slot < SLOTS && lives; slot++) {
        cushim_ipc_handle handle;
        check(cushim_event_create(device, CUSHIM_EVENT_SHAREABLE, &own[slot]));
        check(cushim_event_export(own[slot], &handle));
        lives = peer_lives(cushim_ipc_send(peer, &handle, SETUP_TIMEOUT_MS)) &&
                peer_lives(cushim_ipc_receive(peer, &handle, SETUP_TIMEOUT_MS));
        /* If the peer is in the middle of dying, the driver may refuse its event before cushim can see the death. */
        cushim_status status = lives ? cushim_event_import(device, &handle, &theirs[slot]) : CUSHIM_OK;
        lives = lives && status != CUSHIM_ERROR_BAD_HANDLE && peer_lives(status);
        cushim_ipc_close(&handle);
    }
    return lives;
}

static inline void destroy_events(cushim_event *events[SLOTS])
{
    for (int slot = 0; slot < SLOTS; slot++)
        check(cushim_event_destroy(events[slot]));
}
