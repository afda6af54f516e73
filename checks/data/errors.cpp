#include "checks/data/errors.hpp"

#include "checks/data/csv.hpp"
#include "core/lists.hpp"

namespace gpucheck::checks {

const std::vector<CudaErrorKind>& cuda_errors() {
  static const auto table = mapped(read_table("cuda_errors.csv"), [](const Row& row) {
    return CudaErrorKind{.code = parse_integer<int>(row.at("code")).value(),
                         .old_code = parse_integer<int>(row.at("old_code")),
                         .names = words(row.at("names")),
                         .messages = split(row.at("messages"), '|'),
                         .checks = words(row.at("checks")),
                         .meaning = row.at("meaning")};
  });
  return table;
}

const XidKind* find_xid(int code) {
  static const auto table = mapped(read_table("xids.csv"), [](const Row& row) {
    return XidKind{parse_integer<int>(row.at("code")).value(), named<XidCause>(row.at("cause")).value(),
                   row.at("meaning"), row.at("advice")};
  });
  return first_where(table, [&](const XidKind& kind) { return kind.code == code; });
}

}  // namespace gpucheck::checks
