foresim_library(sim USES trace platform collectives random flit
                LINKS absl::inlined_vector absl::flat_hash_map absl::flat_hash_set)
