/* Ending the whole job, for what cannot be reported by agreement. */
#ifndef COMMON_ABORT_H
#define COMMON_ABORT_H

#include "common/failure.h"

/* Prints one message, and ends the job. Any thread may call it. */
_Noreturn void abort_all(const failure *why);
/* The same, for an error that has been printed already. */
_Noreturn void abort_quietly(int code);

/* For a thread that may not call MPI. Its aborts then only pass their code to `relay`, which must
 * have another thread call abort_quietly. */
void abort_relay_from_this_thread(void (*relay)(int code));

#endif
