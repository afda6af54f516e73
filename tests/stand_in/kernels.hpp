#pragma once

#include <string_view>

namespace gpucheck::stand_in {

struct Kernel;

/// Null if gpucheck has no kernel of this name.
const Kernel* find_kernel(std::string_view name);
/// Runs the blocks one after another, with a fiber for each thread.
void launch(const Kernel& kernel, unsigned blocks, unsigned rows, unsigned threads, const void* arguments);

}  // namespace gpucheck::stand_in
