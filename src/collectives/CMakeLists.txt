foresim_library(collectives USES units errors trace)
