#include "support/heap.h"

#include "support/bounds.h"

#include <malloc.h>
#include <stddef.h>

/* Setting them also stops glibc from raising them, as far as 32 and 64 MiB. */
void heap_configure(void)
{
    mallopt(M_MMAP_THRESHOLD, (int)KIB(256));
    mallopt(M_TRIM_THRESHOLD, (int)KIB(256));
}

void heap_trim(void)
{
    malloc_trim(0);
}
