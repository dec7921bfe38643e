/* Makes a job of each kind from the leader's order. The job queue frees it. */
#ifndef SERVER_JOB_KINDS_H
#define SERVER_JOB_KINDS_H

#include "server/job.h"

/* plan_job.c: a writer's part in cairn_prepare. It hears what its peers own, checks that, and tells
 * them what to send. */
job *plan_job_new(writer_context *writer, job_start *order);
/* Takes over the body of a CLAIMS, which may come before its job does. */
void plan_job_keep_claims(writer_context *writer, control_message *arrived);

/* write_job.c: receives this writer's band of a file, writes it and syncs. */
job *write_job_new(writer_context *writer, job_start *order);

/* read_job.c: reads this writer's band of a file, and sends it to its peers. */
job *read_job_new(writer_context *writer, job_start *order);

#endif
