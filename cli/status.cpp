#include "cli/check_run.hpp"

namespace gpucheck::cli {

void add_status_command(CLI::App& program, Exit& exit) {
  add_view_command(program, exit, "status", "Show each GPU's load, memory, power and processes");
}

}  // namespace gpucheck::cli
