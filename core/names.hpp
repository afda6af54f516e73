#pragma once

#include <array>
#include <optional>
#include <string_view>

namespace gpucheck::inline core {

/// An enumeration with a function `names(E)` that lists its values' public spellings in order.
template <class E>
concept Named = requires(E value) {
  names(value);
};

template <class... Words>
constexpr auto spelled(Words... words) {
  return std::array{std::string_view(words)...};
}

template <Named E>
constexpr std::string_view name_of(E value) {
  return names(value).at(static_cast<size_t>(value));
}

template <Named E>
constexpr std::optional<E> named(std::string_view name) {
  constexpr auto all = names(E{});
  for (size_t index = 0; index < all.size(); ++index) {
    if (all[index] == name) return static_cast<E>(index);
  }
  return std::nullopt;
}

}  // namespace gpucheck::inline core
