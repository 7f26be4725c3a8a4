foresim_library(files USES errors LINKS absl::strings)
