#include "cli/check_run.hpp"

namespace gpucheck::cli {

void add_device_query_command(CLI::App& program, Exit& exit) {
  add_view_command(program, exit, "device-query", "Describe each GPU");
}

}  // namespace gpucheck::cli
