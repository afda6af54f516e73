#pragma once

#include <fmt/format.h>
#include <tl/expected.hpp>

#include <string>

namespace gpucheck::inline core {

/// A value, or a message for the user that says why there is none.
template <class T>
using Result = tl::expected<T, std::string>;

template <class... Arguments>
tl::unexpected<std::string> error(fmt::format_string<Arguments...> message, Arguments&&... arguments) {
  return tl::unexpected(fmt::format(message, std::forward<Arguments>(arguments)...));
}

}  // namespace gpucheck::inline core
