foresim_library(generate USES trace random)
