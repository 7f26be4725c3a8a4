# What is installed besides the programs, and the Debian package. The layout below the prefix is fixed, since
# foresim finds lib/foresim/ from its own place; that is also why an installation can be moved.
set(root "${PROJECT_SOURCE_DIR}")
install(DIRECTORY "${root}/platforms" DESTINATION share/foresim)
install(DIRECTORY "${root}/docs" DESTINATION share/doc/foresim)
# A checkout's own permissions follow its umask, so scripts are known by their first bytes.
file(GLOB examples CONFIGURE_DEPENDS LIST_DIRECTORIES false RELATIVE "${root}"
     "${root}/examples/*" "${root}/examples/*/*")
list(FILTER examples EXCLUDE REGEX CMakeLists.txt)
foreach(example IN LISTS examples)
  cmake_path(GET example PARENT_PATH folder)
  file(READ "${root}/${example}" start LIMIT 2 HEX)
  if(start STREQUAL "2321")
    install(PROGRAMS "${root}/${example}" DESTINATION "share/doc/foresim/${folder}")
  else()
    install(FILES "${root}/${example}" DESTINATION "share/doc/foresim/${folder}")
  endif()
endforeach()
install(FILES "${root}/README.md" DESTINATION share/doc/foresim)
install(FILES "${root}/LICENSE" DESTINATION share/doc/foresim RENAME copyright)
install(FILES foresim.bash DESTINATION share/bash-completion/completions RENAME foresim)
# Debian's zsh looks in one of these below /usr, and every zsh in the other below /usr/local.
install(FILES foresim.zsh DESTINATION share/zsh/vendor-completions RENAME _foresim)
install(FILES foresim.zsh DESTINATION share/zsh/site-functions RENAME _foresim)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS "${CMAKE_CURRENT_SOURCE_DIR}/open_to_all.cmake")
set(CPACK_PACKAGE_CONTACT "The Foresim developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "predict how an MPI program runs on other clusters")
set(CPACK_PACKAGE_DESCRIPTION
    "Foresim records an unmodified MPI program, replays it on a described cluster,\nand explains and shows the result.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
# Depends is read off the binaries.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "openmpi-bin | mpich")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libopenmpi-dev | libmpich-dev, bash-completion, xdg-utils, python3, python3-pandas")
include(CPack)
