foresim_library(findings USES units LINKS absl::strings nlohmann_json::nlohmann_json)
