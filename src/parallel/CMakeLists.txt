find_package(Threads REQUIRED)
foresim_library(parallel USES errors LINKS Threads::Threads)
