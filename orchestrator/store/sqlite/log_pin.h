/* A reader that keeps SQLite from starting its write-ahead log afresh. Whatever has been committed
   since the pin was last set therefore stays in the log, for another program to read. */
#pragma once

#include "store/store.h"

/* The functions take a connection that is used for nothing else. */
void log_pin_set(Store *pin);

/* Keeps this process's writers out until log_pin_resume, which sets the pin again if it is lifted.
 */
void log_pin_pause_writers(Store *pin);
void log_pin_lift(Store *pin);
void log_pin_resume(Store *pin);

/* Call it while the pin is lifted. Cuts the log's file, unless readers are in the way. Either way
   the log does not start afresh with its old end still in the file. */
void log_pin_cut_log(Store *pin);
