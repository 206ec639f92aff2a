/* The front poses as a provider. Tofu starts one for each instance of a provider, as it would start
   the provider itself, so signals, shutdown and the report of a crash need nothing new. */
#pragma once

/* `directory` holds the links of layout.h. On anything that the front does not know, the process
   becomes the real provider. Returns the exit code. */
int front_main(const char *directory);
