#include "checks/probes/loader.hpp"

#include "core/lists.hpp"
#include "core/paths.hpp"
#include "platform/elf/shared_object.hpp"
#include "platform/os/files.hpp"
#include "platform/os/own_program.hpp"

namespace gpucheck::checks {
namespace {

Strings read_cache(const platform::System& system) {
  const auto ldconfig = system.system_tool("ldconfig");
  if (!ldconfig) return {};
  Strings paths;
  for (const std::string& line : split(system.run({*ldconfig, "-p"}).output, '\n')) {
    if (const auto path = rest_of_line(line, " => ")) paths.emplace_back(*path);
  }
  return paths;
}

std::optional<Version> version_in_name(const std::string& path) {
  return Version::parse(rest_of_line(file_name(path), ".so.").value_or(""));
}

}  // namespace

LibraryFile inspect_library(const std::string& path, Route route) {
  const std::string real = platform::final_target(path);
  return {path, real, route, platform::inspect_shared_object(path).state, version_in_name(real)};
}

LoaderModel::LoaderModel(const platform::System& system) : paths_{.cached = read_cache(system)} {
  for (const std::string& entry : system.entries("LD_PRELOAD")) append(paths_.preloaded, words(entry));
  for (const std::string& entry : system.entries("LD_LIBRARY_PATH"))
    paths_.library_path.push_back(entry.empty() ? "." : tidy_path(entry));
  for (const std::string& file : platform::glob_in(system.at("/etc/ld.so.conf.d"), "*.conf")) {
    for (const std::string& folder : words(platform::read_start(file).value_or("")))
      configured_.emplace(tidy_path(folder), file);
  }
  for (const std::string& folder :
       {fmt::format("lib/{}-linux-gnu", platform::own_cpu()), std::string("lib64"), std::string("lib")}) {
    append(paths_.system_folders, {system.at("/" + folder), system.at("/usr/" + folder)});
  }
}

LibrarySearch LoaderModel::search(const std::string& soname, const Strings& elsewhere) const {
  LibrarySearch found{soname};
  const auto consider = [&](const std::string& path, Route route) {
    if (!platform::exists(path) && !platform::link_target(path)) return;
    LibraryFile file = inspect_library(path, route);
    if (route == Route::ld_so_conf && configured_.contains(folder_of(path)))
      file.listed_in = configured_.at(folder_of(path));
    if (!has(mapped(found.files, &LibraryFile::real), file.real)) found.files.push_back(std::move(file));
  };
  for (const std::string& path : paths_.preloaded) {
    if (platform::inspect_shared_object(path).soname == soname) consider(path, Route::ld_preload);
  }
  for (const std::string& folder : paths_.library_path) consider(folder + "/" + soname, Route::ld_library_path);
  const std::string ending = "/" + soname;
  for (const std::string& path : paths_.cached) {
    if (path.ends_with(ending)) consider(path, Route::ld_so_conf);
  }
  for (const std::string& folder : paths_.system_folders) consider(folder + "/" + soname, Route::system_folder);
  for (const std::string& folder : elsewhere) consider(folder + "/" + soname, Route::none);
  // Files that no soname link leads to: ldconfig links only the newest in a folder, and may not have been run.
  for (const std::string& folder :
       found.winner() != nullptr ? Strings{folder_of(found.winner()->path)} : paths_.system_folders) {
    for (const std::string& path : platform::glob_in(folder, soname.substr(0, soname.find(".so")) + ".so.*")) {
      if (platform::inspect_shared_object(path).soname == soname) consider(path, Route::none);
    }
  }
  return found;
}

Strings LoaderModel::sonames_of(const std::string& name) const {
  const std::string stem = fmt::format("/lib{}.so.", name);
  Strings paths = where(paths_.cached, [&](const std::string& path) { return contains(path, stem); });
  for (const Strings* folders : {&paths_.library_path, &paths_.system_folders}) {
    for (const std::string& folder : *folders) append(paths, platform::glob_in(folder, stem.substr(1) + "*"));
  }
  Strings sonames;
  for (const std::string& path : paths) {
    if (const auto soname = platform::inspect_shared_object(path).soname) add_once(sonames, *soname);
  }
  std::ranges::stable_sort(sonames, std::greater(), version_in_name);
  return sonames;
}

}  // namespace gpucheck::checks
