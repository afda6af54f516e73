// Which libcuda loads, and whether it belongs with the kernel module.

#include "checks/rules/advice.hpp"
#include "checks/rules/rules.hpp"
#include "core/driver_errors.hpp"
#include "core/paths.hpp"

namespace gpucheck::checks {
namespace {

Outcome libcuda_loads(const Facts& facts) {
  const Observed<LibraryFile>& libcuda = facts.driver.libcuda;
  if (libcuda) return pass(fmt::format("libcuda is {}, {}", libcuda->real, how_found(facts, *libcuda)));
  if (libcuda.lacks(Gap::not_collected)) return skip("libcuda was not looked for");
  return fail("libcuda.so.1 does not load", sentence(libcuda.missing().detail), install_driver(facts));
}

Outcome libcuda_is_no_stub(const Facts& facts) {
  const Observed<LibraryFile>& libcuda = facts.driver.libcuda;
  if (!libcuda) return skip("No libcuda is loaded");
  if (cuda_works(facts) || (!is_stub(*libcuda) && cuda_start_error(facts) != cuda_error::stub_library)) {
    return pass("libcuda is a real driver");
  }
  return fail(fmt::format("The toolkit's stub of libcuda is loaded, {}", how_found(facts, *libcuda)),
              fmt::format("{} is there only for the linker. No CUDA program can start with it.", libcuda->path),
              stop_loading(facts, *libcuda));
}

Outcome versions_match(const Facts& facts) {
  if (!facts.kernel.loaded || !facts.driver.libcuda || !facts.driver.libcuda->version || !has_desktop_driver(facts)) {
    return skip("The versions of the kernel module and of libcuda are not both known");
  }
  const Version& loaded = facts.kernel.loaded->version;
  const Version& library = *facts.driver.libcuda->version;
  if (loaded == library || cuda_works(facts))
    return pass(fmt::format("libcuda {} works with kernel module {}", library, loaded));
  return fail(fmt::format("The loaded kernel module is {}, but libcuda is {}", loaded, library),
              "No CUDA program can start.", "reboot. If they still differ, " + install_driver(facts, library.part(0)));
}

}  // namespace

Checks libcuda_checks() {
  return {{"driver.library",
           libcuda_loads,
           About::gpu,
           "The dynamic loader finds a libcuda.so.1 that loads.",
           {"gpu.present"}},
          {"driver.stub",
           libcuda_is_no_stub,
           About::gpu,
           "That libcuda is not the stub that the toolkit has for the linker.",
           {"driver.library"}},
          {"driver.version-match",
           versions_match,
           About::gpu,
           "libcuda is of the same release as the loaded kernel module.",
           {"driver.stub"}}};
}

}  // namespace gpucheck::checks
