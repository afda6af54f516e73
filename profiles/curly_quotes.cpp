#include "profiles/curly_quotes.hpp"

#include "core/lists.hpp"
#include "profiles/yaml_document.hpp"

namespace gpucheck::profiles {
namespace {

struct Quoted {
  std::string_view inside;
  /// With both quotes, or 0 if the second is missing.
  size_t size = 0;
};

/// Empty unless the text starts with a curly quote.
std::optional<Quoted> curly_quoted_start(std::string_view text) {
  constexpr std::pair<std::string_view, std::string_view> pairs[] = {
      {"“", "”"}, {"“", "“"}, {"”", "”"}, {"„", "“"}, {"„", "”"}, {"«", "»"}, {"»", "«"}, {"＂", "＂"},
      {"‘", "’"}, {"‘", "‘"}, {"’", "’"}, {"‚", "‘"}, {"‚", "’"}, {"‹", "›"}, {"›", "‹"}, {"＇", "＇"}};
  std::optional<Quoted> quoted;
  for (const auto& [opening, closing] : pairs) {
    if (!text.starts_with(opening)) continue;
    const size_t end = text.find(closing, opening.size());
    if (end != std::string_view::npos)
      return Quoted{text.substr(opening.size(), end - opening.size()), end + closing.size()};
    quoted = Quoted();
  }
  return quoted;
}

bool ends_value(std::string_view rest, bool is_plain_sentence) {
  const std::string_view after = trim(rest);
  return after.empty() || has(std::string_view(is_plain_sentence ? "#" : "#:,]}"), after[0]);
}

std::string straightened(std::string_view line, int number) {
  // In a sentence, only quotes around the whole of it are YAML's.
  const bool is_sentence = line.starts_with("name:") || contains(line, "description:") || contains(line, "reason:");
  const size_t first_brace = line.find('{');
  std::string result;
  char previous = ':';
  char straight_quote = 0;
  for (size_t at = 0; at < line.size(); ++at) {
    const char letter = line[at];
    const bool starts_value = straight_quote == 0 && has(std::string_view(":[{,-"), previous);
    if (straight_quote == 0 && letter == '#' && (at == 0 || line[at - 1] == ' ')) return result.append(line.substr(at));
    const bool is_plain_sentence = is_sentence && at <= first_brace;
    const bool is_inside_sentence = is_plain_sentence && previous != ':';
    const auto quoted = starts_value && !is_inside_sentence ? curly_quoted_start(line.substr(at)) : std::nullopt;
    if (quoted && quoted->size == 0 && !is_sentence && !trim(result).empty())
      throw ParseError{number, R"(a curly quote is not closed; write straight ones, as in "GTX 750")"};
    if (quoted && quoted->size > 0 && ends_value(line.substr(at + quoted->size), is_plain_sentence)) {
      result += "'" + join(split(quoted->inside, '\''), "''") + "'";
      at += quoted->size - 1;
      previous = '\'';
      continue;
    }
    if (letter == straight_quote && line[at - 1] != '\\') {
      straight_quote = 0;
    } else if (starts_value && (letter == '"' || letter == '\'')) {
      straight_quote = letter;
    }
    result += letter;
    if (letter != ' ') previous = letter;
  }
  return result;
}

}  // namespace

std::string with_straight_quotes(const std::string& yaml) {
  if (has(yaml, '\0')) return yaml;  // UTF-16, which only yaml-cpp reads
  Strings lines = split(yaml, '\n');
  for (size_t at = 0; at < lines.size(); ++at) lines[at] = straightened(lines[at], static_cast<int>(at) + 1);
  return join(lines, "\n");
}

}  // namespace gpucheck::profiles
