#include "samples/kernels/matmul.cuh"

#include "cli/check_run.hpp"

namespace gpucheck::cli {

void add_matmul_command(CLI::App& program, Exit& exit) {
  const auto options = std::make_shared<CheckOptions>(options_for_one_test("matmul"));
  options->matmul_double = true;
  CLI::App& command =
      *program.add_subcommand("matmul", "Multiply matrices in single and double precision, and verify them");
  add_number(command, "--size", options->matmul_size, samples::matmul_tile, 16384,
             "The side of the matrices (default: by the GPU's size)");
  add_test_options(command, *options);
  command.callback([options, &exit] {
    if (options->matmul_size % samples::matmul_tile != 0)
      throw UsageError(fmt::format("--size {}: give a multiple of {}", options->matmul_size, samples::matmul_tile));
    exit = run_check(*options);
  });
}

}  // namespace gpucheck::cli
