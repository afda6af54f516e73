#include "core/version.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace gpucheck::inline core {

Version::Version(int first, int second) : text_(fmt::format("{}.{}", first, second)), parts_{first, second} {}

std::optional<Version> Version::parse(std::string_view text) {
  Version version;
  for (const std::string& part : split(text, '.')) {
    const auto number = parse_integer<int>(part);
    if (!number || part.front() == '-') return std::nullopt;
    version.parts_.push_back(*number);
  }
  version.text_ = text;
  return version;
}

std::optional<Version> Version::parse_start(std::string_view text) {
  text = text.substr(0, text.find_first_not_of("0123456789."));
  return parse(text.substr(0, text.find_last_not_of('.') + 1));
}

Version Version::from_cuda_number(int number) { return {number / 1000, number % 1000 / 10}; }

Version Version::first(size_t count) const {
  if (count >= size()) return *this;
  std::vector<std::string> spellings = split(text_, '.');
  spellings.resize(count);
  return parse(join(spellings, ".")).value_or(Version());
}

std::strong_ordering Version::operator<=>(const Version& other) const {
  for (size_t index = 0; index < std::max(size(), other.size()); ++index) {
    if (part(index) != other.part(index)) return part(index) <=> other.part(index);
  }
  return std::strong_ordering::equal;
}

Version operator""_version(const char* text, size_t size) { return Version::parse({text, size}).value(); }

int architecture_number(const Version& capability) { return capability.part(0) * 10 + capability.part(1); }

Version capability_of_architecture(int number) { return {number / 10, number % 10}; }

}  // namespace gpucheck::inline core
