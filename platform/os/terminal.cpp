#include "platform/os/terminal.hpp"

#include <unistd.h>

#include "core/layout.hpp"
#include "core/lists.hpp"
#include "core/usage_error.hpp"
#include "platform/os/descriptor.hpp"

namespace gpucheck::platform {
namespace {

bool is_capable_terminal(const platform::System& system, int descriptor) {
  return isatty(descriptor) == 1 && system.variable("TERM") != "dumb";
}

}  // namespace

void print(std::string_view text) {
  // Shell commands and the like must reach a pipe as they are.
  with_file("stdout",
            [&] { write_fully(STDOUT_FILENO, isatty(STDOUT_FILENO) == 1 ? without_unicode_controls(text) : text); });
}

void print_code(const std::string& text) {
  print(isatty(STDOUT_FILENO) == 1 ? join(mapped(split(text, '\n'), printable), "\n") : text);
}

void print_note(std::string_view message) {
  std::fputs(fmt::format("gpucheck: {}\n", printable(message)).c_str(), stderr);
}

bool wants_colour(const System& system, int descriptor) {
  return is_capable_terminal(system, descriptor) && system.variable("NO_COLOR").value_or("").empty();
}

ProgressLine::ProgressLine(const platform::System& system) : enabled_(is_capable_terminal(system, STDERR_FILENO)) {}

void ProgressLine::show(const std::string& activity) {
  if (!enabled_) return;
  const std::lock_guard lock(mutex_);
  std::fputs(
      fmt::format("\r\x1b[K{}", activity.empty() ? "" : printable(activity).substr(0, page_width - 5) + " ...").c_str(),
      stderr);
}

}  // namespace gpucheck::platform
