#pragma once

#include <string>
#include <vector>

namespace gpucheck::cli {

/// Runs a command line, given without the program's name. Returns the exit status.
int run(std::vector<std::string> arguments);

}  // namespace gpucheck::cli
