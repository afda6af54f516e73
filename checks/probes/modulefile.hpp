#pragma once

#include "core/facts/host.hpp"

/// The folders that a modulefile adds to PATH and LD_LIBRARY_PATH. A modulefile is a program, and these follow only
/// plain assignments outside any branch: a folder that takes more to work out is left out, not guessed.
namespace gpucheck::checks {

std::vector<ModuleFolder> folders_in_tcl(const std::string& text);
std::vector<ModuleFolder> folders_in_lua(const std::string& text);

}  // namespace gpucheck::checks
