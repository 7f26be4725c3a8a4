find_package(ZLIB REQUIRED)
pkg_check_modules(otf2 REQUIRED IMPORTED_TARGET GLOBAL otf2>=3.0)
foresim_library(formats USES trace collectives record_headers LINKS ZLIB::ZLIB PkgConfig::otf2)
