#include "cli/report/formats.hpp"

#include "core/json.hpp"

namespace gpucheck::cli {

std::string render(const Report& report, Format format, const Style& style) {
  switch (format) {
    case Format::json: return write_json(report, Layout::indented) + "\n";
    case Format::text: break;
  }
  return render_text(report, style);
}

Result<Format> format_of_file(const std::string& path) {
  if (matches_glob("*.json", path)) return Format::json;
  if (matches_glob("*.txt", path) || matches_glob("*.log", path)) return Format::text;
  return error("--output {}: the ending names no format; use .json or .txt", path);
}

}  // namespace gpucheck::cli
