/* MAPL's keys for servers, applied to the job's ranks. */
#include "adapters/mapl/mapl.h"

static int check_serving(const job_ranks *job, const rank_role *roles, failure *why) {
  for (int rank = job->count - job->serving; rank < job->count; rank++)
    if (roles[rank] != ROLE_WRITER && roles[rank] != ROLE_EITHER)
      return FAIL(why, CAIRN_ERR_SETTING,
                  "rank %d runs `cairn serve`, but MAPL's keys do not make it a writer; start the "
                  "model on just its own ranks and its servers' nodes",
                  rank);
  return CAIRN_OK;
}

int mapl_assign_roles(settings *chosen, const job_ranks *job, rank_role *roles, failure *why) {
  TRY(mapl_resolve(chosen, job->count, job->node, roles, &(mapl_census){0}, why));
  TRY(check_serving(job, roles, why));
  return mapl_check_destination(chosen, why);
}

int mapl_check_model_size(const settings *chosen, int computing, int ranks, failure *why) {
  int wanted = mapl_keys(chosen)->model_ranks;
  if (!wanted || wanted == computing) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_SETTING,
              "MAPL's keys give the model %d ranks, but \"writers\" leaves it %d of %d; change the "
              "number of ranks",
              wanted, computing, ranks);
}
