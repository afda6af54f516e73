#pragma once

#include <fmt/format.h>

#include <compare>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpucheck::inline core {

/// Numbers joined by dots. It keeps its spelling (535.104.05) and compares by number, with absent parts as zero.
class Version {
 public:
  Version() = default;
  Version(int first, int second);

  /// Takes only a whole string of digits and dots.
  static std::optional<Version> parse(std::string_view text);
  /// Takes the version that the text starts with, as in "12.2.0-gcc".
  static std::optional<Version> parse_start(std::string_view text);
  /// From CUDA's encoding, in which 12040 is 12.4.
  static Version from_cuda_number(int number);

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] size_t size() const { return parts_.size(); }
  [[nodiscard]] int part(size_t index) const { return index < parts_.size() ? parts_[index] : 0; }
  /// The first `count` parts, or all if there are fewer.
  [[nodiscard]] Version first(size_t count) const;
  /// Compares only as many parts as `bound` has, so 12.4.131 is equal to the bound 12.4.
  [[nodiscard]] std::strong_ordering against(const Version& bound) const { return first(bound.size()) <=> bound; }

  std::strong_ordering operator<=>(const Version& other) const;
  bool operator==(const Version& other) const { return std::is_eq(*this <=> other); }

 private:
  std::string text_;
  std::vector<int> parts_;
};

Version operator""_version(const char* text, size_t size);

/// nvcc's number for a compute capability: 86 for 8.6.
int architecture_number(const Version& capability);
Version capability_of_architecture(int number);

}  // namespace gpucheck::inline core

template <>
struct fmt::formatter<gpucheck::Version> : fmt::formatter<fmt::string_view> {
  auto format(const gpucheck::Version& version, fmt::format_context& context) const {
    return fmt::formatter<fmt::string_view>::format(version.text(), context);
  }
};
