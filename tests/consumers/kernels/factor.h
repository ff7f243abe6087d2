/* Both the kernel and the program that checks it include this. */
#pragma once

#define FACTOR 3
