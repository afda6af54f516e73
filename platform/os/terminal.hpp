#pragma once

#include <mutex>

#include "platform/os/system.hpp"

namespace gpucheck::platform {

/// Writes to stdout. Throws UsageError if it cannot.
void print(std::string_view text);
/// Writes what another program is to read, such as shell commands. On a terminal its control characters are spelled
/// out.
void print_code(const std::string& text);
/// Writes "gpucheck: message" to stderr.
void print_note(std::string_view message);
/// Whether the descriptor, which is stdout unless another is given, is a terminal that should get colour.
bool wants_colour(const System& system, int descriptor = 1);

/// One line on stderr that says what is going on, and is gone afterwards. It shows only on a terminal.
class ProgressLine {
 public:
  explicit ProgressLine(const platform::System& system);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { show(""); }

  /// May be called from any thread.
  void show(const std::string& activity);

 private:
  bool enabled_;
  std::mutex mutex_;
};

}  // namespace gpucheck::platform
