#include "profiles/yaml_document.hpp"

#include <fmt/format.h>
#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <functional>
#include <map>
#include <sstream>
#include <utility>

#include "core/json/json.hpp"
#include "core/lists.hpp"
#include "profiles/curly_quotes.hpp"

namespace gpucheck::profiles {
namespace {

constexpr size_t max_value_bytes = 1024;

int line_of(const YAML::Node& node) { return node.Mark().line + 1; }

/// At a stray comma, yaml-cpp starts one empty document after another without moving on, until memory runs out.
class StallDetector final : public YAML::EventHandler {
 public:
  void OnDocumentStart(const YAML::Mark& mark) override {
    if (std::exchange(last_start_, mark.pos) == mark.pos)
      throw ParseError{mark.line + 1, "a comma or other mark stands outside any list or value"};
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark&, YAML::anchor_t) override {}
  void OnAlias(const YAML::Mark&, YAML::anchor_t) override {}
  void OnScalar(const YAML::Mark&, const std::string&, YAML::anchor_t, const std::string&) override {}
  void OnSequenceStart(const YAML::Mark&, const std::string&, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(const YAML::Mark&, const std::string&, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnMapEnd() override {}

 private:
  int last_start_ = -1;
};

/// Replaces no-break spaces (common in text pasted from a web page) and lone CRs, which yaml-cpp does not understand. A
/// file that contains a NUL is UTF-16, and is left alone.
std::string normalize_whitespace(const std::string& yaml) {
  if (has(yaml, '\0')) return yaml;
  std::string plain;
  for (const char letter : yaml) {
    if (letter != '\n' && plain.ends_with('\r')) plain.back() = '\n';
    plain += letter;
    if (plain.ends_with("\u00a0")) plain.replace(plain.size() - 2, 2, " ");
  }
  if (plain.ends_with('\r')) plain.back() = '\n';
  return plain;
}

void parse_to_the_end(const std::string& yaml) {
  std::istringstream stream(yaml);
  YAML::Parser parser(stream);
  for (StallDetector detector; parser.HandleNextDocument(detector);) {
  }
}

/// Explains a common mistake on this line, for which yaml-cpp's own message would not help.
std::optional<std::string> common_mistake_in(std::string_view line) {
  const size_t indent = line.find_first_not_of(" \t\r");
  if (indent == std::string_view::npos || line[indent] == '#') return std::nullopt;
  if (contains(line.substr(0, indent), "\t")) return "the line is indented with a tab; YAML takes only spaces";
  if (line.starts_with("```")) return "this is Markdown's fence around the text; remove it";
  line = line.substr(0, line.find(" #"));
  char quote = 0;
  char previous = ':';
  for (const char letter : line) {
    if (quote == 0 && has(std::string_view(":[,-"), previous)) {
      if (letter == '>' && !trim(line).ends_with('>'))
        return R"(a value that starts with > needs quotes, as in ">=12.1")";
      if (letter == '*') return R"(a value that starts with * needs quotes, as in "*GTX 750*")";
      if (letter == '"' || letter == '\'') quote = letter;
    } else if (letter == quote) {
      quote = 0;
    }
    if (letter != ' ') previous = letter;
  }
  return std::nullopt;
}

ParseError explain_syntax_error(const std::string& yaml, const YAML::Exception& failure) {
  const Strings lines = split(yaml, '\n');
  const int line = std::clamp(failure.mark.line, 0, static_cast<int>(lines.size()) - 1);
  if (const auto mistake = common_mistake_in(lines[line])) return {line + 1, *mistake};
  return {line + 1, "not valid YAML: " + failure.msg};
}

std::string text_of(const YAML::Node& node, const Entry& entry) {
  if (!node.IsScalar())
    throw ParseError{entry.line, fmt::format("the list of '{}' may hold only plain values", entry.key)};
  // YAML would drop the ! and what follows it as a tag, so that "!= 13" became 13.
  if (node.Tag() != "?" && node.Tag() != "!" && !node.Tag().starts_with("tag:yaml.org")) {
    throw ParseError{
        entry.line,
        fmt::format("the value of '{}' starts with '!'; there is no \"not\", so list what is allowed", entry.key)};
  }
  // Reports embed the profile, so normalise the text now and apply the limit to what will be loaded again later.
  const std::string text = as_utf8(normalize_whitespace(node.Scalar()));
  if (text.size() > max_value_bytes) {
    throw ParseError{entry.line, fmt::format("the value of '{}' is longer than {} bytes", entry.key, max_value_bytes)};
  }
  return std::string(trim(text));
}

std::vector<Entry> entries_of(const YAML::Node& mapping, const DocumentKind& kind, int levels_left, size_t& expansion) {
  std::vector<Entry> entries;
  for (const auto& pair : mapping) {
    const YAML::Node value = pair.second;
    Entry entry{.key = as_utf8(pair.first.Scalar()), .line = line_of(pair.first), .is_mapping = value.IsMap()};
    if (entry.key.size() > max_value_bytes)
      throw ParseError{entry.line, fmt::format("a key is longer than {} bytes", max_value_bytes)};
    if (value.size() > kind.most_items || entries.size() == kind.most_items)
      throw ParseError{entry.line, fmt::format("a list or mapping has more than {} items", kind.most_items)};
    if (value.IsMap() && levels_left > 1) entry.children = entries_of(value, kind, levels_left - 1, expansion);
    if (value.IsScalar()) entry.texts = {text_of(value, entry)};
    if (value.IsSequence()) {
      for (const YAML::Node& item : value) {
        if (item.IsMap() && kind.has_lists_of_mappings && levels_left > 1) {
          entry.items.push_back(
              {.line = line_of(item), .is_mapping = true, .children = entries_of(item, kind, 1, ++expansion)});
        } else {
          entry.texts.push_back(text_of(item, entry));
        }
      }
    }
    expansion += entry.key.size() + 1 + join(entry.texts, ",").size();
    if (expansion > kind.most_expanded_bytes) {
      throw ParseError{entry.line,
                       fmt::format("aliases expand the {} past {} KiB", kind.noun, kind.most_expanded_bytes >> 10)};
    }
    entries.push_back(std::move(entry));
  }
  return entries;
}

/// Rejects what yaml-cpp accepts without an error: an unquoted ">1", a repeated key and an unclosed quote.
void reject_silent_mistakes(const std::string& yaml, const std::vector<Entry>& entries) {
  const Strings lines = split(yaml, '\n');
  int last_line = 0;
  using LinesByKey = std::map<std::string, int>;
  const std::function<void(const std::vector<Entry>&, const std::string&, LinesByKey&)> inspect =
      [&](const std::vector<Entry>& siblings, const std::string& prefix, LinesByKey& seen) {
        for (const Entry& entry : siblings) {
          last_line = std::clamp(entry.line, 1, static_cast<int>(lines.size()));
          // ">1" starts a block of text, which is then empty.
          if (const auto mistake = has(entry.texts, "") ? common_mistake_in(lines[last_line - 1]) : std::nullopt)
            throw ParseError{entry.line, *mistake};
          const std::string key = prefix + entry.key;
          if (const auto [earlier, is_new] = seen.emplace(key, entry.line); !is_new)
            throw ParseError{entry.line,
                             fmt::format("the key '{}' is repeated; it is on line {} too", key, earlier->second)};
          inspect(entry.children, key + ".", seen);
          for (const Entry& item : entry.items) {
            LinesByKey in_item;
            inspect(item.children, "", in_item);
          }
        }
      };
  LinesByKey in_document;
  inspect(entries, "", in_document);
  // yaml-cpp accepts a quote that runs to the end of the file and swallows every later key. Appending a document end
  // marker turns that into an error.
  try {
    if (!has(yaml, '\0')) parse_to_the_end(yaml + "\n...\n");
  } catch (const YAML::Exception&) {
    throw ParseError{last_line, "a quote is opened here and never closed"};
  }
}

}  // namespace

std::string describe_error(const std::string& origin, const ParseError& failure) {
  return fmt::format("{}{}: {}", origin, failure.line > 0 ? fmt::format(":{}", failure.line) : "", failure.problem);
}

std::vector<Entry> read_entries(const std::string& file_text, const DocumentKind& kind) {
  std::string yaml = normalize_whitespace(file_text);
  if (kind.is_typed) yaml = with_straight_quotes(yaml);
  // yaml-cpp takes some lines indented with a tab as if they were not indented at all.
  int line = 0;
  for (const std::string& text : split(yaml, '\n')) {
    ++line;
    if (const auto mistake = text.starts_with('\t') ? common_mistake_in(text) : std::nullopt)
      throw ParseError{line, *mistake};
  }
  try {
    parse_to_the_end(yaml);
    const auto documents = where(YAML::LoadAll(yaml), [](const YAML::Node& document) { return !document.IsNull(); });
    if (documents.empty())
      throw ParseError{0, fmt::format("the file is empty; a {} that asks for nothing is 'schema: 1'", kind.noun)};
    if (documents.size() > 1)
      throw ParseError{line_of(documents[1]), fmt::format("a second document starts here; a {} is one", kind.noun)};
    if (!documents[0].IsMap())
      throw ParseError{line_of(documents[0]), fmt::format("a {} is lines of 'key: value'", kind.noun)};
    size_t expansion = 0;
    std::vector<Entry> entries = entries_of(documents[0], kind, 3, expansion);
    reject_silent_mistakes(yaml, entries);
    return entries;
  } catch (const YAML::DeepRecursion& failure) {
    throw ParseError{failure.mark.line + 1,
                     fmt::format("the YAML is nested too deeply; a {} has at most three levels of keys", kind.noun)};
  } catch (const YAML::Exception& failure) {
    throw explain_syntax_error(yaml, failure);
  }
}

}  // namespace gpucheck::profiles
