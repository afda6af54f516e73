#include "platform/os/own_program.hpp"

#include <sys/auxv.h>
#include <sys/utsname.h>

#include <algorithm>
#include <cerrno>

#include "platform/os/files.hpp"

namespace gpucheck::platform {

std::string own_cpu() {
  utsname names{};
  uname(&names);
  return names.machine;
}

Strings own_command() {
  const std::string running = "/proc/self/exe";
  if (!exists(running))
    return {reinterpret_cast<const char*>(getauxval(AT_EXECFN))};  // NOLINT(performance-no-int-to-ptr)
  // The kernel states a loader's address only if it loaded one itself.
  if (getauxval(AT_BASE) != 0) return {running};
  Strings command = split(read_start("/proc/self/cmdline").value_or(""), '\0');
  const auto program = std::find(command.begin() + 1, command.end(), program_invocation_name);
  command.erase(program == command.end() ? command.begin() + 1 : program + 1, command.end());
  command.front() = running;
  return command;
}

}  // namespace gpucheck::platform
