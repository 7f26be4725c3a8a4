foresim_library(doctor USES collect server LINKS ${CMAKE_DL_LIBS})
