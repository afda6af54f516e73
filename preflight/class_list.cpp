#include "preflight/class_list.hpp"

#include "core/lists.hpp"
#include "core/paths.hpp"
#include "core/usage_error.hpp"
#include "platform/os/files.hpp"
#include "preflight/archive.hpp"
#include "preflight/build_files.hpp"
#include "preflight/compilation.hpp"

namespace gpucheck::preflight {
namespace {

Strings visible_entries(const std::string& folder) {
  return where(platform::list_folder(folder),
               [](const std::string& name) { return !name.starts_with('.') && name != "__MACOSX"; });
}

bool is_one_project(const Strings& names) {
  return std::ranges::any_of(names, is_build_file) &&
         std::ranges::any_of(names, [](const std::string& name) { return language_of_file(name) || name == "src"; });
}

/// Taken apart, a project would fail for the lack of its own files.
void require_class(const std::string& folder, const std::string& shown) {
  // A script beside the hand-ins is more likely the one that grades them.
  if (is_one_project(where(visible_entries(folder), [](const std::string& name) { return !name.ends_with(".sh"); })))
    throw UsageError(shown +
                     ": it has a build file beside sources, as one hand-in does; leave out --each, or name "
                     "each hand-in");
}

}  // namespace

ClassList::ClassList(const platform::System& system, const Strings& paths) {
  const std::string& first = paths.front();
  if (paths.size() > 1 || (!platform::is_folder(first) && !is_archive_name(first))) {
    Strings names;
    for (const std::string& path : paths) add_once(names, tidy_path(path));
    submissions = mapped(names, [](const std::string& path) { return Submission{path, path}; });
    return;
  }
  if (platform::is_folder(first)) {
    require_class(first, first);
    add_entries(first);
  } else {
    const std::string parent = system.variable("TMPDIR").value_or("/tmp");
    std::string folder = platform::final_target(with_file(parent, [&] { return unpacked_.emplace(parent).path(); }));
    const RefusedEntries refused =
        or_usage_error(unpack(first, folder, limits_of_class).map_error([&](const std::string& cause) {
          return first + ": " + cause;
        }));
    // Packing a folder puts that folder at the top.
    std::string top;
    if (const Strings entries = visible_entries(folder); entries.size() == 1 &&
                                                         platform::is_folder(folder + "/" + entries[0]) &&
                                                         !is_one_project(visible_entries(folder + "/" + entries[0])))
      top = entries[0] + "/";
    require_class(folder + "/" + top, first);
    add_entries(folder + "/" + top);
    for (const auto& [entry, reason] : refused) {
      const std::string inside = entry.starts_with(top) ? entry.substr(top.size()) : entry;
      Submission* owner = first_where(submissions, [&](const Submission& one) { return is_within(inside, one.name); });
      (owner != nullptr ? *owner : submissions.emplace_back(Submission{inside.substr(0, inside.find('/', 1))}))
          .refusal = inside + ": " + reason;
    }
  }
  if (submissions.empty()) throw UsageError(first + ": it holds no hand-in");
}

void ClassList::add_entries(const std::string& folder) {
  for (const std::string& name : visible_entries(folder)) {
    Submission& added = submissions.emplace_back(Submission{name, tidy_path(folder + "/" + name)});
    if (unpacked_ && platform::link_target(added.path)) added.refusal = name + ": it is a link to another's files";
  }
}

}  // namespace gpucheck::preflight
