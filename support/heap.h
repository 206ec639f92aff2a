/* Keeps the process's memory close to what it is using. By default glibc gives each thread an
   arena, and lets each arena stay as large as it ever was, so a server creeps up as its threads
   take turns at the larger requests. */
#pragma once

/* Makes large blocks, such as states, go back to the system as they are freed. Call it first. */
void heap_configure(void);
/* Gives back the free pages between the blocks in use. */
void heap_trim(void);
