/* The executable that is built from the folder `front`; see cmake/Front.cmake. */
#pragma once

#include <stddef.h>

typedef struct {
    const unsigned char *bytes;
    size_t size;
    const char *checksum;
} FrontProgram;

extern const FrontProgram FRONT_PROGRAM;
