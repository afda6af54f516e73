#pragma once

#include "checks/judge.hpp"
#include "core/embedded.hpp"

/// Facts to judge, and short ways to judge them.
namespace gpucheck::tests {

std::span<const EmbeddedFile> fixtures();

/// An Ubuntu 22.04 workstation with an RTX 3080, driver 535 and CUDA 12.2, on which every test has passed.
Facts healthy_machine();
/// Makes cuInit fail with this error, which leaves no GPU to test.
void break_cuda(Facts& facts, int error);
/// Changes the card, on the bus and in CUDA.
void fit_card(Facts& facts, int pci_device_id, const Version& capability);
/// Makes this the toolkit on PATH, in /usr/local/cuda-VERSION.
void use_toolkit(Facts& facts, const Version& version);
Installation installation(const Version& version, std::string root = "");
LibraryFile library_file(const std::string& path, Route route, const std::string& version);

Result<profiles::Profile> parse(const std::string& yaml);
Report judged(const Facts& facts, const std::string& profile = "", const Selection& selection = {.level = Level::env});
Finding finding(const std::string& id, const Report& report);
Finding finding(const std::string& id, const Facts& facts, const std::string& profile = "");

/// "fail driver.stub; warn env.path": every finding that is neither a pass nor skipped.
std::string problems(const Report& report);
inline std::string problems(const Facts& facts) { return problems(judged(facts)); }
/// The summary, detail and fix of each of those.
std::string told(const Report& report);
inline std::string told(const Facts& facts) { return told(judged(facts)); }

}  // namespace gpucheck::tests
