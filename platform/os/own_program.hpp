#pragma once

#include "core/text.hpp"

namespace gpucheck::platform {

/// The CPU that this program runs on, as uname names it.
std::string own_cpu();

/// The command that starts this program again, even if its file has been replaced. Its last word is that file.
/// A program that was started by naming a dynamic loader gets the same loader and options.
Strings own_command();

}  // namespace gpucheck::platform
