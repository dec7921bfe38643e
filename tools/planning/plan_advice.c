/* How many writers a job should have. */
#include "common/memory.h"
#include "server/budget.h"
#include "tools/planning/plan.h"

#include <math.h>

/* A checkpoint should be durable in this share of the interval, since disks are shared. */
static const double DUTY = 0.5;

/* No band is wider than the first, which also takes what is not decomposed. */
double drain_seconds(const model *job, int writers, const rates *given) {
  plan the_plan;
  model_plan(job, writers, &the_plan);
  double busiest = (double)region_bytes(&the_plan, 0);
  plan_free(&the_plan);
  return fmax(busiest / given->writer, (double)schema_bytes(&job->schema) / given->disk);
}

/* With one message at a time from each rank, a writer would sit idle between windows. */
static int fewest_for_peers(const model *job) {
  int writers = 1;
  while (server_credit(job->writer_memory, (int)divide_up(model_ranks(job), writers)) < 2)
    writers++;
  return writers;
}

advice advise(const model *job, const rates *given) {
  double bytes = (double)schema_bytes(&job->schema), wanted = DUTY * given->interval;
  double goal = fmax(wanted, bytes / given->disk);
  int for_peers = fewest_for_peers(job), ranks = model_ranks(job);
  int first = (int)fmin(fmax(ceil(bytes / given->writer / goal), for_peers), ranks);
  /* Bands are whole rows, so a few more writers may be needed; twice as many always even them out.
   */
  advice best = {.seconds = INFINITY};
  for (int writers = first; best.seconds > goal && writers <= MIN(2 * first, ranks); writers++) {
    double seconds = drain_seconds(job, writers, given);
    if (seconds < best.seconds) best = (advice){.writers = writers, .seconds = seconds};
  }
  best.keeps_up = best.seconds <= wanted;
  if (best.seconds > goal)
    best.reason = "more would not help, or would outnumber the compute ranks";
  else if (best.writers == for_peers && for_peers > 1)
    best.reason = "with fewer, each would hear from too many ranks";
  else if (best.keeps_up)
    best.reason = "the fewest that finish in half the interval";
  else
    best.reason = "the fewest that keep the disks busy";
  return best;
}
