foresim_library(pools USES trace LINKS absl::flat_hash_map absl::flat_hash_set)
