#pragma once

#include "checks/check.hpp"
#include "checks/data/compatibility.hpp"

/// Questions that many rules ask of the facts.
namespace gpucheck::checks {

inline bool cuda_works(const Facts& facts) { return facts.driver.visible_gpus.value_or(0) > 0; }
/// The error with which starting CUDA failed.
inline std::optional<int> cuda_start_error(const Facts& facts) { return facts.driver.visible_gpus.missing().code; }

std::vector<PciDevice> pci_gpus(const Facts& facts);
/// Of the selected GPUs or, while CUDA does not work, of the cards on the bus.
std::vector<Version> gpu_capabilities(const Facts& facts);
/// The driver's release, such as 535.104.05, from whichever part of it tells.
Observed<Version> driver_version(const Facts& facts);
/// WSL and Jetson have a driver of their own kind, with no PCI card or ordinary kernel module.
bool has_desktop_driver(const Facts& facts);

bool is_stub(const LibraryFile& file);
/// "through LD_LIBRARY_PATH", with the module that put it there if one did.
std::string how_found(const Facts& facts, const LibraryFile& file);

/// The text with a capital first and a full stop last.
std::string sentence(std::string text);

}  // namespace gpucheck::checks
