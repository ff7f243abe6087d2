/*
 * Under any auditor, glibc sizes each thread's static TLS before it has seen the program's libraries. A program then
 * fails to start if one of them needs much, as those of jemalloc, ThreadSanitizer and rustc do. A tunable makes room,
 * but the room comes out of each thread's stack, so it cannot be set for every program.
 */
#pragma once

#include <link.h>

/* Call this for each library that the program starts with, before any of their code has run. If the room is too small,
 * it starts the program again with enough, and does not return. */
void make_room_for_tls(const struct link_map *library, char **arguments, char **variables);
