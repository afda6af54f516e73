#include "profiles/loader.hpp"

#include "core/paths.hpp"
#include "profiles/keys.hpp"
#include "profiles/values.hpp"
#include "profiles/yaml_document.hpp"

namespace gpucheck::profiles {
namespace {

constexpr size_t max_extends_depth = 8;
constexpr DocumentKind profile_document{.noun = "profile", .most_items = 256, .most_expanded_bytes = 128 << 10};

bool has_yaml_extension(const std::string& path) {
  const std::string lowered = lowercase(path);
  return lowered.ends_with(".yaml") || lowered.ends_with(".yml");
}

std::string stem_of(const std::string& path) { return std::filesystem::path(path).stem(); }

bool says_any(const Strings& texts) { return texts.size() == 1 && lowercase(texts.front()) == "any"; }

bool is_section(const std::string& name) {
  return std::ranges::any_of(keys(), [&](const Key& key) { return key.name.starts_with(name + "."); });
}

Strings key_names() {
  Strings known{"schema", "name", "description", "extends", "libraries", "severity"};
  for (const Key& key : keys()) {
    add_once(known, split(key.name, '.').front());
    add_once(known, key.name);
  }
  known.emplace_back("python.packages");
  return known;
}

std::string nearest_key(const std::string& name) {
  const Strings known = key_names();
  // A key in the wrong section is more likely than a misspelling, so look for that first.
  const std::string last = "." + split(name, '.').back();
  const std::string* misplaced =
      first_where(known, [&](const std::string& key) { return ("." + key).ends_with(last); });
  return misplaced != nullptr ? *misplaced : nearest(name, known);
}

const Strings& texts_of(const Entry& entry) {
  if (entry.is_mapping) throw BadValue{"takes a value, not more keys"};
  if (entry.texts.empty() || has(entry.texts, "")) throw BadValue{"has no value; give one, or remove the key"};
  return entry.texts;
}

const std::string& single_text(const Entry& entry) {
  if (texts_of(entry).size() != 1) throw BadValue{"takes one value, not a list"};
  return entry.texts.front();
}

/// Runs `read`, and turns a BadValue that it throws into a ParseError with the entry's line and key.
void with_error_location(const Entry& entry, const std::string& name, const std::function<void()>& read) {
  try {
    read();
  } catch (const BadValue& failure) {
    throw ParseError{entry.line, fmt::format("{}: {}", name, failure.problem)};
  }
}

void apply_requirement(Profile& profile, const Entry& entry, const std::string& name) {
  const Key* key = find_key(name);
  if (key == nullptr) {
    throw ParseError{entry.line,
                     fmt::format("unknown key '{}'; the nearest known key is '{}'", name, nearest_key(name))};
  }
  with_error_location(entry, name, [&] {
    if (says_any(entry.texts)) {
      key->clear(profile);
    } else {
      key->assign(profile, texts_of(entry));
    }
  });
}

using Versions = std::map<std::string, std::optional<VersionRange>>;

/// For a key that takes a list of names, or a mapping of names to versions.
void apply_versions(Versions& versions, const Entry& entry, const std::string& key,
                    std::string (*read_name)(const std::string&)) {
  if (says_any(entry.texts)) return versions.clear();
  if (!entry.is_mapping) {
    for (const std::string& name : read_names(texts_of(entry))) versions[read_name(name)].reset();
  }
  for (const Entry& child : entry.children) {
    with_error_location(child, key + "." + child.key, [&] {
      versions[read_name(child.key)] =
          says_any(child.texts) ? std::nullopt : std::optional(read_versions(texts_of(child)));
    });
  }
}

void apply_section(Profile& profile, const Entry& section) {
  if (!section.is_mapping) {
    if (const std::string text = join(section.texts, " "); contains(text, ":"))
      throw BadValue{fmt::format("'{}' needs a space after its colon", text.substr(0, 60))};
    const Key* example = first_where(keys(), [&](const Key& key) { return key.name.starts_with(section.key + "."); });
    const std::string child = find_key(section.key + ".version") != nullptr ? "version" : split(example->name, '.')[1];
    throw BadValue{fmt::format("needs keys indented below it, such as '{}'", child)};
  }
  for (const Entry& child : section.children) {
    const std::string name = section.key + "." + child.key;
    if (name == "python.packages") {
      with_error_location(child, name,
                          [&] { apply_versions(profile.python_packages, child, name, read_package_name); });
    } else {
      apply_requirement(profile, child, name);
    }
  }
}

void apply_severities(Profile& profile, const Entry& entry, Strings ids) {
  if (!entry.is_mapping) throw BadValue{"takes check ids, each with fail, warn or skip"};
  for (const Key& key : keys()) ids.push_back("profile." + key.name);
  for (const auto& library : profile.libraries) ids.push_back("profile.libraries." + library.first);
  ids.emplace_back("profile.python.packages");
  for (const auto& package : profile.python_packages) ids.push_back("profile.python.packages." + package.first);
  for (const Entry& child : entry.children) {
    if (!has(ids, child.key)) {
      throw ParseError{child.line,
                       fmt::format("unknown check '{}'; the nearest is '{}'", child.key, nearest(child.key, ids))};
    }
    with_error_location(child, "severity." + child.key,
                        [&] { profile.severities[child.key] = read_severity(texts_of(child)); });
  }
}

void require_known_schema(const Entry& entry) {
  if (single_text(entry) == std::to_string(Profile::current_schema)) return;
  throw BadValue{fmt::format("this gpucheck reads schema {}, not '{}'", Profile::current_schema, single_text(entry))};
}

struct Source {
  /// Its path, or a shipped profile's name.
  std::string origin;
  std::string yaml;
};

/// A list means "any of", so one that is written to mean "all of" lets every machine pass.
void reject_lists_that_cannot_fail(const Profile& profile, const std::vector<Entry>& entries,
                                   const std::string& prefix) {
  for (const Entry& entry : entries) {
    const std::string name = prefix + entry.key;
    reject_lists_that_cannot_fail(profile, entry.children, name + ".");
    if (entry.texts.size() < 2) continue;
    const Key* key = find_key(name);
    const bool is_package = prefix == "libraries." || prefix == "python.packages.";
    if (key != nullptr ? key->can_fail(profile) : !is_package || read_versions(entry.texts).can_fail()) continue;
    throw ParseError{entry.line,
                     fmt::format(R"({}: this list can never fail, since it means "any of". Bounds that must )"
                                 R"(all hold go in one value, as in ">=13, <14"; to allow anything, write any)",
                                 name)};
  }
}

class Loader {
 public:
  explicit Loader(const Library& library) : library_(library) {}

  Result<Profile> load(const std::string& reference) {
    is_from_file_ = true;
    return find(reference).and_then([this](const Source& source) { return parse(source); });
  }

  Result<Profile> parse(const Source& source) {
    chain_.push_back(source.origin);
    try {
      DocumentKind kind = profile_document;
      kind.is_typed = is_from_file_;
      const std::vector<Entry> entries = read_entries(source.yaml, kind);
      Profile profile = build(entries, stem_of(source.origin));
      if (is_from_file_) reject_lists_that_cannot_fail(profile, entries, "");
      return profile;
    } catch (const ParseError& failure) {
      return tl::unexpected(describe_error(source.origin, failure));
    }
  }

 private:
  Result<Source> read_file(const std::string& path) const {
    return library_.read(path).map([&](const std::string& yaml) { return Source{path, yaml}; });
  }

  [[nodiscard]] Result<Source> find(const std::string& reference) const {
    if (is_profile_path(reference)) {
      if (chain_.empty()) return read_file(reference);
      return read_file(tidy_path(std::filesystem::path(folder_of(chain_.back())) / reference));
    }
    const std::vector<Listing> listings = list_profiles(library_);
    for (const Listing& listing : listings) {
      // A profile may extend its own name, which then means the next profile of that name in the search order.
      if (lowercase(listing.name) != lowercase(reference) || has(chain_, listing.path)) continue;
      if (!listing.path.empty()) return read_file(listing.path);
      return Source{listing.name, std::string(embedded_contents(shipped_files(), listing.name + ".yaml"))};
    }
    if (has(mapped(chain_, stem_of), reference)) return error("'{}' extends itself", reference);
    for (const char* ending : {".yaml", ".yml"}) {
      const std::string file = chain_.empty()
                                   ? reference + ending
                                   : tidy_path(std::filesystem::path(folder_of(chain_.back())) / (reference + ending));
      if (library_.read && library_.read(file))
        return error("there is no profile named '{0}', but there is a file {0}{1}; to use it, write {0}{1}", reference,
                     ending);
    }
    return error("there is no profile named '{}'; the nearest is '{}'. For a file, write ./{}", reference,
                 nearest(reference, mapped(listings, &Listing::name)), reference);
  }

  Profile load_base(const std::string& reference) {
    const Result<Source> source = find(reference);
    if (source && has(chain_, source->origin)) throw BadValue{fmt::format("'{}' extends itself", reference)};
    if (chain_.size() > max_extends_depth)
      throw BadValue{fmt::format("goes more than {} profiles deep", max_extends_depth)};
    Result<Profile> base = source.and_then([this](const Source& found) { return parse(found); });
    if (!base) throw BadValue{base.error()};
    return *base;
  }

  Profile build(const std::vector<Entry>& entries, const std::string& default_name) {
    Profile profile;
    const auto apply_key = [&](std::string_view key, const std::function<void(const Entry&)>& apply) {
      if (const Entry* entry = first_where(entries, [&](const Entry& candidate) { return candidate.key == key; })) {
        with_error_location(*entry, entry->key, [&] { apply(*entry); });
      }
    };
    // The order here matters, not the order in the file. `schema` comes first, because a newer schema is the real cause
    // of any unknown keys. `severity` comes last, because it can name the profile's libraries.
    apply_key("schema", require_known_schema);
    apply_key("extends", [&](const Entry& entry) { profile = load_base(single_text(entry)); });
    profile.name = default_name;
    profile.description.clear();
    apply_key("name", [&](const Entry& entry) { profile.name = single_text(entry); });
    apply_key("description", [&](const Entry& entry) { profile.description = single_text(entry); });
    apply_key("libraries",
              [&](const Entry& entry) { apply_versions(profile.libraries, entry, entry.key, read_library_name); });
    for (const Entry& entry : entries) {
      if (is_section(entry.key)) {
        with_error_location(entry, entry.key, [&] { apply_section(profile, entry); });
      } else if (entry.key == "python.packages") {
        with_error_location(entry, entry.key,
                            [&] { apply_versions(profile.python_packages, entry, entry.key, read_package_name); });
      } else if (find_key(entry.key) != nullptr || !has(key_names(), entry.key)) {
        apply_requirement(profile, entry, entry.key);
      }
    }
    apply_key("severity", [&](const Entry& entry) { apply_severities(profile, entry, library_.check_ids); });
    return profile;
  }

  const Library& library_;
  /// The origins of the profiles being read, each extending the next.
  Strings chain_;
  /// A saved report must still open if its profile has a mistake that its release did not catch.
  bool is_from_file_ = false;
};

}  // namespace

bool is_profile_path(const std::string& reference) { return contains(reference, "/") || has_yaml_extension(reference); }

std::vector<Listing> list_profiles(const Library& library) {
  std::vector<Listing> listings;
  for (const std::string& folder : library.folders) {
    for (const std::string& file : where(library.list(folder), has_yaml_extension)) {
      listings.push_back({stem_of(file), fmt::format("{}/{}", folder, file)});
    }
  }
  for (const EmbeddedFile& file : shipped_files()) listings.push_back({stem_of(std::string(file.name)), ""});
  return listings;
}

Result<Profile> load_profile(const Library& library, const std::string& name_or_path) {
  return Loader(library).load(name_or_path);
}

Result<Profile> parse_profile(const Library& library, const std::string& yaml, const std::string& origin) {
  return Loader(library).parse({origin, yaml});
}

}  // namespace gpucheck::profiles
