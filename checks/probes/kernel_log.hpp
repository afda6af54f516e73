#pragma once

#include "core/facts/kernel.hpp"

namespace gpucheck::checks {

/// From a line such as "NVRM: Xid (PCI:0000:05:00): 79, pid=...".
std::optional<Xid> parse_xid(const std::string& line);
/// From the output of dmesg.
KernelLog parse_kernel_log(const std::string& text);

}  // namespace gpucheck::checks
