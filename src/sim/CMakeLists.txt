foresim_library(sim USES trace platform collectives random flit
                LINKS absl::inlined_vector absl::flat_hash_map absl::flat_hash_set)
# A message passes through a dozen of these files, and is a third cheaper when they can be inlined.
set_target_properties(foresim_sim PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(foresim_sim PRIVATE -fno-math-errno $<$<CONFIG:Release>:-O3 --param=max-inline-insns-auto=120>)
