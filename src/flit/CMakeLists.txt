find_package(Threads REQUIRED)
foresim_library(flit USES platform findings random LINKS absl::flat_hash_map absl::strings Threads::Threads)
