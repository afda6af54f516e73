#pragma once

#include <string>
#include <vector>

#include "core/text.hpp"

namespace gpucheck::profiles {

/// Something wrong in a file. The line counts from 1, and is 0 for the file as a whole.
struct ParseError {
  int line = 0;
  std::string problem;
};

/// A key of a YAML mapping, with its value: a text, a list of texts, a mapping, or nothing.
struct Entry {
  std::string key;
  int line = 0;
  Strings texts;
  bool is_mapping = false;
  std::vector<Entry> children;
  /// For a list of mappings: each of them, as an entry with no key.
  std::vector<Entry> items;
};

/// What the file is meant to be.
struct DocumentKind {
  /// As in "profile".
  const char* noun;
  /// Of one list or mapping.
  size_t most_items;
  /// Aliases can multiply a small file into any size.
  size_t most_expanded_bytes;
  bool has_lists_of_mappings = false;
  /// Only a person types curly quotes for straight ones.
  bool is_typed = true;
};

/// "FILE:LINE: cause".
std::string describe_error(const std::string& origin, const ParseError& failure);

/// Parses YAML into entries, three levels deep. Throws ParseError.
std::vector<Entry> read_entries(const std::string& file_text, const DocumentKind& kind);

}  // namespace gpucheck::profiles
