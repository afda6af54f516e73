#include "checks/probes/kernel_log.hpp"

#include "core/lists.hpp"

namespace gpucheck::checks {

std::optional<Xid> parse_xid(const std::string& line) {
  std::string_view rest = rest_of_line(line, "Xid (").value_or("");
  if (rest.starts_with("PCI:")) rest.remove_prefix(4);
  const auto number = Version::parse_start(rest_of_line(rest, "):").value_or(""));
  if (!number) return std::nullopt;
  return Xid{number->part(0), lowercase(rest.substr(0, rest.find_first_of(" .)"))) + ".0", line};
}

KernelLog parse_kernel_log(const std::string& text) {
  constexpr size_t kept_lines = 40;
  constexpr size_t kept_length = 300;
  const Strings marks{"NVRM", "nvidia: ", "unsigned module", "module with unavailable key", "Key was rejected"};
  KernelLog log;
  for (const std::string& stamped : split(text, '\n')) {
    if (std::ranges::none_of(marks, [&](const std::string& mark) { return contains(stamped, mark); })) continue;
    const std::string line(stamped.starts_with('[')
                               ? rest_of_line(stamped, "]").value_or(stamped).substr(0, kept_length)
                               : trim(stamped).substr(0, kept_length));
    if (const auto xid = parse_xid(line)) {
      std::erase_if(log.xids,
                    [&](const Xid& earlier) { return earlier.code == xid->code && earlier.bus_id == xid->bus_id; });
      log.xids.push_back(*xid);
    }
    std::erase(log.driver_lines, line);
    log.driver_lines.push_back(line);
    if (log.driver_lines.size() > kept_lines) log.driver_lines.erase(log.driver_lines.begin());
  }
  return log;
}

}  // namespace gpucheck::checks
