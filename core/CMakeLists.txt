gpucheck_layer(core PUBLIC fmt::fmt-header-only gpucheck_expected PRIVATE nlohmann_json::nlohmann_json)
