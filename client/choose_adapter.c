/* The only file of the core that knows which adapters there are. */
#include "adapters/mapl/mapl.h"
#include "client/adapter.h"
#include "client/sets.h"

const settings_dialect *choose_dialect(void) { return &MAPL_DIALECT; }

adapter choose_adapter(const settings *chosen) {
  bool names_files = mapl_names_files(chosen);
  if (!names_files && mapl_keys(chosen)->keys == MAPL_NO_KEYS)
    return (adapter){.storage = settings_storage, .destination = &SETS};
  return (adapter){.assign_roles = mapl_assign_roles,
                   .check_model_size = mapl_check_model_size,
                   .storage = mapl_storage,
                   .destination = names_files ? &MAPL_FILES : &SETS};
}
