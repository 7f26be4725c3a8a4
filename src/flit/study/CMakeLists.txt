foresim_library(flit_study USES flit findings parallel)
