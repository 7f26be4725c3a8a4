# The package lies at the same place below a build and a prefix, and finds bin/foresim from there.
set(place lib/python3/dist-packages/foresim)
file(GLOB files CONFIGURE_DEPENDS foresim/*.py foresim/py.typed)
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/${place}")
foreach(file IN LISTS files)
  configure_file("${file}" "${PROJECT_BINARY_DIR}/${place}/" COPYONLY)
endforeach()
install(FILES ${files} DESTINATION ${place})
