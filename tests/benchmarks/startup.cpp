// Times `gpucheck --level env` against a process that only loads libcuda and calls cuInit, turn and turn about.

#include <dlfcn.h>

#include <algorithm>

#include "platform/system.hpp"
#include "tests/support/sandbox.hpp"

using namespace gpucheck;

int main(int argument_count, char** /*arguments*/) try {
  if (argument_count > 1) {
    void* libcuda = dlopen("libcuda.so.1", RTLD_NOW);
    return libcuda == nullptr ? 1 : reinterpret_cast<int (*)(unsigned)>(dlsym(libcuda, "cuInit"))(0);
  }
  constexpr size_t runs = 21;
  const platform::System system{.variables = platform::current_variables()};
  const std::array<Strings, 2> commands{Strings{"/proc/self/exe", "cuInit"},
                                        Strings{tests::build_folder() + "/../gpucheck", "--level", "env"}};
  std::array<std::vector<double>, 2> seconds;
  for (size_t run = 0; run < runs * 2; ++run) {
    const platform::Ending ending = system.run(commands.at(run % 2));
    if (!ending.succeeded()) throw std::runtime_error("this needs a healthy machine with a GPU\n" + ending.output);
    seconds.at(run % 2).push_back(ending.took.count());
  }
  for (size_t which = 0; which < 2; ++which) {
    std::ranges::sort(seconds.at(which));
    fmt::print("{:<22} median {:.3f} s, from {:.3f} to {:.3f}\n", which == 0 ? "cuInit alone" : "gpucheck --level env",
               seconds[which][runs / 2], seconds[which].front(), seconds[which].back());
  }
  fmt::print("ratio {:.2f}\n", seconds[1][runs / 2] / seconds[0][runs / 2]);
} catch (const std::exception& failure) {
  std::puts(failure.what());
  return 1;
}
