#include "cli/app.hpp"

int main(int argument_count, char** arguments) {
  return gpucheck::cli::run({arguments + 1, arguments + argument_count});
}
