#pragma once

#include <map>

#include "core/embedded.hpp"
#include "core/text.hpp"

namespace gpucheck::checks {

/// The files of checks/data that are compiled in.
std::span<const EmbeddedFile> data_files();

using Row = std::map<std::string, std::string>;

/// Lines that start with # are comments. There is no quoting, so only the last column may hold commas.
std::vector<Row> read_table(std::string_view file);

}  // namespace gpucheck::checks
