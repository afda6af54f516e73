#pragma once

#include <string>
#include <string_view>

#include "core/result.hpp"

namespace gpucheck::inline core {

enum class Layout { one_line, indented };

/// Defined for Report and the types in core/messages.hpp. Bytes that are not UTF-8 become U+FFFD.
template <class T>
std::string write_json(const T& value, Layout layout = Layout::one_line);

/// A key that is absent keeps its default, which lets a later release read an earlier one's reports.
template <class T>
Result<T> read_json(std::string_view text);

}  // namespace gpucheck::inline core
