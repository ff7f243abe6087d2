/* The core EGL types that cudaEGL.h names, so that building needs no EGL package. */
#pragma once

typedef int EGLint;
