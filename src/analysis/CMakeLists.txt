foresim_library(analysis USES trace platform sim findings)
