#include "cli/check_run.hpp"

namespace gpucheck::cli {

void add_memtest_command(CLI::App& program, Exit& exit) {
  const auto options = std::make_shared<CheckOptions>(options_for_one_test("memtest"));
  CLI::App& command = *program.add_subcommand("memtest", "Test nearly all free memory of each GPU");
  add_test_options(command, *options);
  command.callback([options, &exit] { exit = run_check(*options); });
}

}  // namespace gpucheck::cli
