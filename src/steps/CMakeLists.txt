foresim_library(steps USES trace random LINKS absl::flat_hash_map absl::flat_hash_set)
