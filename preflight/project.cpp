#include "preflight/project.hpp"

#include <unistd.h>

#include "core/paths.hpp"
#include "platform/os/files.hpp"
#include "platform/os/interrupt.hpp"
#include "preflight/build_files.hpp"

namespace gpucheck::preflight {
namespace {

std::string backwards(const std::string& path) { return lowercase(std::string(path.rbegin(), path.rend())); }

const char* describe_bad_link(bool has_target) { return has_target ? "a link out of the hand-in" : "a broken link"; }

}  // namespace

std::string resolved_in(const std::string& folder, const std::string& path) {
  return tidy_path(std::filesystem::path(folder) / path);
}

void Project::add_folder(const std::string& path, const std::string& as_typed, bool with_subfolders) {
  constexpr int deepest = 32;
  folders_.push_back({platform::final_target(path), as_typed});
  list_files(folders_.back().path, with_subfolders ? deepest : 0);
}

void Project::note_submodules(const std::string& folder) {
  for (const std::string& line : split(platform::read_start(folder + "/.gitmodules").value_or(""), '\n')) {
    const Strings sides = split(line, '=');
    if (sides.size() != 2 || trim(sides[0]) != "path") continue;
    const std::string path = resolved_in(folder, std::string(trim(sides[1])));
    if (encloses(path) && platform::list_folder(path).empty()) empty_submodules_.push_back(path);
  }
}

std::optional<std::string> Project::empty_submodule_of(const std::string& path) const {
  const std::string* found =
      first_where(empty_submodules_, [&](const std::string& folder) { return is_within(path, folder); });
  return found != nullptr ? std::optional(*found) : std::nullopt;
}

void Project::list_files(const std::string& folder, int depth) {
  if (access(folder.c_str(), R_OK | X_OK) != 0) passed_over_[shown(folder)] = platform::error_text(errno);
  const Strings names = platform::list_folder(folder);
  if (std::ranges::all_of(names, [](const std::string& name) { return name.starts_with('.'); }))
    empty_folders_.push_back(folder);
  for (const std::string& name : names) {
    const std::string path = resolved_in(folder, name);
    if (++entries_ > most_files)
      throw RefusedInput(fmt::format("{}: there are more than {} files; name fewer, or use --exclude",
                                     folders_.back().as_typed, most_files));
    if (name == ".gitmodules") note_submodules(folder);
    if (name.starts_with('.')) unlisted_.insert(path);
    if (name.starts_with('.') || name == "CMakeFiles" || name == "__MACOSX" || is_excluded(path)) continue;
    const auto status = platform::file_status(path);
    const bool is_link = platform::link_target(path).has_value();
    const std::string place = is_link ? platform::final_target(path) : path;
    if (is_link && (!status || (is_confined_ && !encloses(place)))) {
      passed_over_[shown(path)] = describe_bad_link(status.has_value());
      continue;
    }
    if (status && S_ISREG(status->st_mode) && files_.insert(path).second) by_ending_.emplace(backwards(path), path);
    if (!status || !S_ISDIR(status->st_mode)) continue;
    const bool is_loop = is_link && (encloses(place) || is_within(folder_of(path), place));
    if (is_loop) {
      unlisted_.insert(path);
    } else if (depth > 0) {
      list_files(path, depth - 1);
    }
  }
}

bool Project::has_file(const std::string& path) const {
  if (files_.contains(path)) return true;
  size_t end = unlisted_.empty() ? 0 : path.size();
  while (end != 0 && end != std::string::npos && !unlisted_.contains(path.substr(0, end)))
    end = path.rfind('/', end - 1);
  if (end == 0 || end == std::string::npos) return false;
  const auto status = platform::file_status(path);
  return status && S_ISREG(status->st_mode) && encloses(platform::final_target(path)) && !is_excluded(path);
}

bool Project::encloses(const std::string& path) const {
  return std::ranges::any_of(folders_, [&](const auto& folder) { return is_within(path, folder.path); });
}

bool Project::is_near(const std::string& path) const {
  return std::ranges::any_of(folders_, [&](const auto& folder) { return is_within(path, folder_of(folder.path)); });
}

bool Project::is_excluded(const std::string& path) const {
  for (const auto& [folder, as_typed] : folders_) {
    if (!is_within(path, folder)) continue;
    for (const std::string& pattern : excluded_) {
      const std::string tidy = tidy_path(pattern);
      const std::string inside = path.substr(folder.size()) + "/";
      if (matches_glob("*/" + tidy + "/*", inside) || matches_glob(tidy + "/*", tidy_path(as_typed) + inside))
        return true;
    }
  }
  return false;
}

Strings Project::files_ending_in(const std::string& tail) const {
  constexpr size_t enough = 8;
  const std::string ending = backwards("/" + tail);
  Strings found;
  for (auto entry = by_ending_.lower_bound(ending);
       entry != by_ending_.end() && entry->first.starts_with(ending) && found.size() < enough; ++entry)
    found.push_back(entry->second);
  std::ranges::sort(found);
  return found;
}

std::string Project::shown(const std::string& path) const {
  const auto* holder = first_where(folders_, [&](const auto& folder) { return is_within(path, folder.path); });
  return holder == nullptr ? path : tidy_path(holder->as_typed + path.substr(holder->path.size()));
}

Project::Source& Project::load(const std::string& path) {
  if (const auto known = sources_.find(path); known != sources_.end()) return known->second;
  auto text = platform::read_input(path, largest_source);
  if (!text) throw RefusedInput(text.error() + "; --exclude leaves it out");
  source_bytes_ += text->size();
  if (source_bytes_ > most_source_bytes)
    throw RefusedInput(
        fmt::format("the sources hold more than {}; name fewer, or use --exclude", memory_size(most_source_bytes)));
  if (text->starts_with("\xff\xfe") || text->starts_with("\xfe\xff"))
    throw RefusedInput(shown(path) + ": it is UTF-16, which gcc and make cannot read; save it as UTF-8");
  if (contains(trim(*text), "\r") && !contains(*text, "\n")) {
    // gcc takes a lone CR as the end of a line, but no build tool does.
    if (is_build_file(path))
      throw RefusedInput(shown(path) + ": its lines end in CR alone; save it with Unix line ends (LF)");
    std::ranges::replace(*text, '\r', '\n');
  }
  return sources_[path] = {shown(path), std::move(*text)};
}

const std::string& Project::text_of(const std::string& path) {
  const Source& source = load(path);
  if (source.text.size() > largest_build_text && !path.ends_with(".json"))
    throw RefusedInput(fmt::format("{}: it is larger than the limit of {} for a build file; --exclude leaves it out",
                                   source.shown, memory_size(largest_build_text)));
  return source.text;
}

const std::vector<Token>& Project::tokens_of(const std::string& path) {
  Source& source = load(path);
  if (source.tokens) return *source.tokens;
  source.tokens = tokenize(source.text, &source.shown, most_tokens - tokens_);
  tokens_ += source.tokens->size();
  if (tokens_ >= most_tokens)
    throw RefusedInput(fmt::format("{}: with it, the sources pass the limit of {} tokens; name fewer, or use --exclude",
                                   source.shown, most_tokens));
  return *source.tokens;
}

void Project::spend(size_t steps, const std::string& where) {
  constexpr size_t most_steps = 20'000'000;
  platform::throw_if_interrupted();
  spent_ += steps;
  if (spent_ > most_steps) throw too_much_expansion(where);
}

}  // namespace gpucheck::preflight
