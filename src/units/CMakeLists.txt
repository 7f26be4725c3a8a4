foresim_library(units USES errors LINKS fmt::fmt absl::strings)
