foresim_library(grow USES pools steps trace LINKS absl::inlined_vector absl::strings)
