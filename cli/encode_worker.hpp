#pragma once

#include <string_view>

namespace gpucheck::cli {

/// Encodes from the first shared descriptor to the second, for an EncodeRequest, and reports an EncodeProgress.
void encode_worker(std::string_view request);

}  // namespace gpucheck::cli
