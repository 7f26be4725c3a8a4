# What is installed besides the programs, and the Debian package. The layout below the prefix is fixed, since
# foresim finds lib/foresim/ from its own place; that is also why an installation can be moved.
set(root "${PROJECT_SOURCE_DIR}")
install(DIRECTORY "${root}/platforms" DESTINATION share/foresim)
install(DIRECTORY "${root}/docs" "${root}/examples" DESTINATION share/doc/foresim USE_SOURCE_PERMISSIONS
        PATTERN CMakeLists.txt EXCLUDE PATTERN __pycache__ EXCLUDE)
install(FILES "${root}/README.md" DESTINATION share/doc/foresim)
install(FILES "${root}/LICENSE" DESTINATION share/doc/foresim RENAME copyright)
install(FILES foresim.bash DESTINATION share/bash-completion/completions RENAME foresim)
# Debian's zsh looks in one of these below /usr, and every zsh in the other below /usr/local.
install(FILES foresim.zsh DESTINATION share/zsh/vendor-completions RENAME _foresim)
install(FILES foresim.zsh DESTINATION share/zsh/site-functions RENAME _foresim)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Foresim developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "predict how an MPI program runs on other clusters")
set(CPACK_PACKAGE_DESCRIPTION
    "Foresim records an unmodified MPI program, replays it on a described cluster,\nand explains and shows the result.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
# Depends is read off the binaries.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "openmpi-bin | mpich")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libopenmpi-dev | libmpich-dev, bash-completion, xdg-utils")
include(CPack)
