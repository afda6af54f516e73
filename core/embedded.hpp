#pragma once

#include <span>
#include <string_view>

namespace gpucheck::inline core {

/// A file compiled into the program by cmake/Embed.cmake. A zero byte follows its contents.
struct EmbeddedFile {
  std::string_view name;
  std::string_view contents;
};

/// The contents of the named file, or nothing if there is no such file.
inline std::string_view embedded_contents(std::span<const EmbeddedFile> files, std::string_view name) {
  for (const EmbeddedFile& file : files) {
    if (file.name == name) return file.contents;
  }
  return {};
}

}  // namespace gpucheck::inline core
