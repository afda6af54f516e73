#include <yaml-cpp/yaml.h>

#include "core/layout.hpp"
#include "profiles/curly_quotes.hpp"
#include "profiles/keys.hpp"
#include "profiles/yaml_document.hpp"

namespace gpucheck::profiles {
namespace {

YAML::Node value_node(const Strings& spellings) {
  if (spellings.size() == 1) return YAML::Node(spellings.front());
  YAML::Node list(spellings);
  if (join(spellings, ", ").size() < 50) list.SetStyle(YAML::EmitterStyle::Flow);
  return list;
}

bool needs_escapes(const std::string& yaml) try {
  return without_unicode_controls(yaml) != yaml || with_straight_quotes(yaml) != yaml;
} catch (const ParseError&) {
  return true;
}

}  // namespace

std::string to_yaml(const Profile& profile) {
  YAML::Node root;
  root["schema"] = Profile::current_schema;
  root["name"] = profile.name;
  if (!profile.description.empty()) root["description"] = profile.description;
  for (const Key& key : keys()) {
    const Strings spellings = key.spellings(profile);
    if (spellings.empty()) continue;
    const Strings path = split(key.name, '.');
    if (path.size() == 1) {
      root[path[0]] = value_node(spellings);
    } else {
      root[path[0]][path[1]] = value_node(spellings);
    }
  }
  for (const auto& [name, range] : profile.libraries) {
    root["libraries"][name] = value_node(range ? range->spellings() : Strings{"any"});
  }
  for (const auto& [name, range] : profile.python_packages)
    root["python"]["packages"][name] = value_node(range ? range->spellings() : Strings{"any"});
  for (const auto& [id, status] : profile.severities) root["severity"][id] = std::string(name_of(status));
  const std::string plain = YAML::Dump(root);
  if (!needs_escapes(plain)) return plain + "\n";
  YAML::Emitter escaped;
  escaped.SetOutputCharset(YAML::EscapeNonAscii);
  escaped << root;
  return std::string(escaped.c_str()) + "\n";
}

}  // namespace gpucheck::profiles
