#pragma once

#include <map>

#include "core/result.hpp"

namespace gpucheck::fleet {

/// The programs that `fleet run` can send: this one, and those of the release for other CPUs that lie near it.
class Payloads {
 public:
  /// Throws UsageError.
  Payloads();

  /// `cpu` is as uname gives it. A node that did not say gets this program.
  [[nodiscard]] Result<std::string_view> for_cpu(const std::string& cpu) const;

 private:
  std::string folder_;
  std::map<std::string, Result<std::string>> by_cpu_;
};

}  // namespace gpucheck::fleet
