/* The OpenGL types that cudaGL.h names, so that building needs no OpenGL package. */
#pragma once

typedef unsigned int GLenum;
typedef unsigned int GLuint;
