/* Where each thread's message is kept. */
#pragma once

enum {
    CUSHIM_MESSAGE_SIZE = 4096
};

/* This thread's buffer. NULL if it has none yet, and there is no memory for one. */
char *cushim_message_for_writing(void);

/* The same, but it makes none. */
char *cushim_message_being_written(void);

/* Allocates nothing, and is never NULL. */
const char *cushim_message_for_reading(void);
