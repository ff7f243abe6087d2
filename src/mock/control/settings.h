/* The text form of the mock's configuration, as CUSHIM_MOCK holds it. */
#pragma once

#include <cushim/mock.h>

enum {
    SETTINGS_MAX_LENGTH = 16384, /* longer text is refused unread */
    SETTINGS_MAX_PATH = 4096,
    MAX_FAILURES = 16,
    MAX_CALL_NAME = 96,
    OLDEST_DRIVER = 11000,
    NEWEST_DRIVER = 99990
};

struct failure {
    char name[MAX_CALL_NAME]; /* empty matches every call */
    unsigned nth;
    int result;
};

enum choice {
    NOT_CHOSEN,
    CHOSEN_OFF,
    CHOSEN_ON
};

struct settings {
    cushim_mock_config config;
    struct failure failures[MAX_FAILURES];
    size_t failure_count;
    bool lacks_ipc, reaches_ordinary;
    unsigned arch; /* 0 if none was chosen */
    enum choice execute, strict, avx2;
    char kernels[SETTINGS_MAX_PATH], trace[SETTINGS_MAX_PATH];
    char error[256]; /* empty if the text was right */
};

/* Whether the mock can act as a GPU of this architecture. */
bool cushim_mock_can_be_arch(unsigned arch);

/* A pure function. On failure only the error is set. */
bool cushim_mock_parse_settings(const char *text, size_t length, struct settings *settings);
/* The same, but it passes over every key except those that outlast a reset. */
bool cushim_mock_parse_lasting_settings(const char *text, size_t length, struct settings *settings);
