#include "core/layout.hpp"

#include <fmt/format.h>

#include <numeric>
#include <tuple>

#include "core/lists.hpp"

namespace gpucheck::inline core {
namespace {

bool continues_character(char byte) { return (byte & 0xc0) == 0x80; }

size_t width_of(std::string_view text) { return std::ranges::count_if(text, std::not_fn(continues_character)); }

/// The bytes in the first `width` characters.
size_t bytes_within(std::string_view text, size_t width) {
  size_t end = 0;
  for (size_t taken = 0; end < text.size() && (continues_character(text[end]) || taken++ < width);) ++end;
  return end;
}

std::string padded(const std::string& text, size_t width) {
  return text + std::string(width - std::min(width, width_of(text)), ' ');
}

/// Continues a long command with backslashes: at a space if one is near, or else inside a word, but never in quotes.
std::string command_lines(std::string_view command, size_t indent) {
  std::string lines(indent, ' ');
  size_t column = indent;
  bool quoted = false;
  for (size_t at = 0; at < command.size(); ++at) {
    const char letter = command[at];
    const bool can_break = !quoted && at > 0 && command[at - 1] != '\\' && !continues_character(letter);
    const std::string_view ahead = command.substr(at, 4 * page_width);
    // A list of folders can be broken at a colon, but an address is not.
    size_t piece_end = ahead.find_first_of(" :", 1);
    if (piece_end != std::string_view::npos && ahead.substr(piece_end).starts_with("://"))
      piece_end = ahead.find(' ', 1);
    const size_t piece = width_of(ahead.substr(0, piece_end));
    const bool overflows = column + piece + (at + piece < command.size() ? 2 : 0) > page_width;
    if (can_break && letter == ' ' && overflows) {
      lines += " \\\n" + std::string(indent + 2, ' ');
      column = indent + 2;
      continue;
    }
    const bool is_separator = letter == ':' && !ahead.starts_with("://");
    if (can_break &&
        ((is_separator && overflows) || (column + 2 >= page_width && letter != ' ' && at + 2 < command.size()))) {
      lines += "\\\n";  // indenting here would split the word
      column = 0;
    }
    if (letter == '\'' && (quoted || at == 0 || command[at - 1] != '\\')) quoted = !quoted;
    lines += letter;
    column += continues_character(letter) ? 0 : 1;
  }
  return lines + "\n";
}

}  // namespace

std::string without_unicode_controls(std::string_view text) {
  std::string shown;
  shown.reserve(text.size());
  for (const char byte : text) {
    shown += byte;
    if (!continues_character(byte)) continue;
    if (const auto code = static_cast<unsigned char>(byte); code < 0xa0 && shown.ends_with(std::string{'\xc2', byte}))
      shown.replace(shown.size() - 2, 2, fmt::format("\\u{:04x}", code));
    // Unicode's Bidi_Control characters, and the two separators that end a line as a newline would.
    if (shown.ends_with("\xd8\x9c")) shown.replace(shown.size() - 2, 2, "\\u061c");
    if (shown.size() < 3 || shown[shown.size() - 3] != '\xe2' || !continues_character(shown[shown.size() - 2]))
      continue;
    const int code = 0x2000 | (shown[shown.size() - 2] & 0x3f) << 6 | (byte & 0x3f);
    if (code == 0x200e || code == 0x200f || (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069))
      shown.replace(shown.size() - 3, 3, fmt::format("\\u{:04x}", code));
  }
  return shown;
}

std::string printable(std::string_view text) {
  std::string shown;
  for (size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    const auto next = static_cast<unsigned char>(at + 1 < text.size() ? text[at + 1] : 0);
    // UTF-8 has control characters of its own, from U+0080 to U+009F, and some terminals obey those bytes alone.
    const bool is_wide_control = byte == 0xc2 && next >= 0x80 && next < 0xa0;
    const bool is_stray =
        continues_character(text[at]) && (shown.empty() || static_cast<unsigned char>(shown.back()) < 0x80);
    if (byte < 0x20 || byte == 0x7f || is_wide_control || is_stray) {
      shown += fmt::format("\\x{:02x}", byte);
    } else {
      shown += text[at];
    }
  }
  return std::ranges::any_of(shown, continues_character) ? without_unicode_controls(shown) : shown;
}

Strings wrap(std::string_view text, size_t width) {
  Strings lines;
  for (size_t limit = 0; (limit = bytes_within(text, width)) < text.size();) {
    size_t cut = text.rfind(' ', limit);
    if (cut == std::string_view::npos || cut == 0) cut = limit;
    lines.emplace_back(trim(text.substr(0, cut)));
    text = trim(text.substr(cut));
  }
  lines.emplace_back(text);
  return lines;
}

std::string paragraphs(std::string_view lead, std::string_view text, size_t indent) {
  std::string page;
  for (const std::string& raw : split(text, '\n')) {
    const std::string paragraph = printable(raw);
    if (paragraph.starts_with("  ") && !page.empty()) {
      page += command_lines(trim(paragraph), indent + 2);
      continue;
    }
    const Strings lines = wrap(paragraph, page_width - std::max(indent, page.empty() ? width_of(lead) : 0));
    const size_t wrapped_from = page.empty() && width_of(lead) > indent ? 1 : lines.size();
    for (size_t at = 0; at < wrapped_from; ++at)
      page += padded(page.empty() ? std::string(lead) : "", indent) + lines[at] + "\n";
    // After a long lead, the lines that follow have more room than the first.
    if (wrapped_from < lines.size())
      page += paragraphs("", trim(std::string_view(paragraph).substr(lines[0].size())), indent);
  }
  return page;
}

namespace {

constexpr size_t column_gap = 2;

std::vector<size_t> column_widths(const std::vector<Strings>& rows, size_t indent) {
  constexpr size_t narrowest_column = 14;
  // A longer word is a path, which is not worth squeezing the other columns for.
  constexpr size_t longest_name = 36;
  std::vector<size_t> widths(rows.empty() ? 0 : rows.front().size());
  for (const Strings& row : rows) {
    for (size_t column = 0; column < widths.size(); ++column)
      widths[column] = std::max(widths[column], width_of(printable(row.at(column))));
  }
  std::vector<size_t> longest_words(widths.size());
  for (const Strings& row : rows) {
    for (size_t column = 0; column < widths.size(); ++column) {
      for (const std::string& word : words(printable(row[column])))
        longest_words[column] = std::max(longest_words[column], std::min(width_of(word), longest_name));
    }
  }
  // A word is broken only if no column can give way at a space, and then first in the last columns.
  const auto readiness_to_narrow = [&](size_t column) {
    const bool has_room = widths[column] > longest_words[column];
    return std::tuple(has_room, !has_room && widths[column] > narrowest_column ? column : 0, widths[column]);
  };
  while (std::accumulate(widths.begin(), widths.end(), indent + column_gap * widths.size()) > page_width + column_gap) {
    size_t chosen = 0;
    for (size_t column = 1; column < widths.size(); ++column) {
      if (readiness_to_narrow(column) > readiness_to_narrow(chosen)) chosen = column;
    }
    --widths[chosen];
  }
  return widths;
}

}  // namespace

std::string table(const std::vector<Strings>& rows, size_t indent) {
  const std::vector<size_t> widths = column_widths(rows, indent);
  std::string page;
  for (const Strings& row : rows) {
    std::vector<Strings> cells;
    for (size_t column = 0; column < widths.size(); ++column)
      cells.push_back(wrap(printable(row[column]), widths[column]));
    const size_t height = std::ranges::max(mapped(cells, &Strings::size));
    for (size_t at = 0; at < height; ++at) {
      std::string line(indent, ' ');
      for (size_t column = 0; column < widths.size(); ++column)
        line += padded(at < cells[column].size() ? cells[column][at] : "", widths[column] + column_gap);
      page += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
    }
  }
  return page;
}

std::string coloured(std::string text, size_t length, Colour colour, bool enabled) {
  if (!enabled) return text;
  return fmt::format("\x1b[1;{}m{}\x1b[0m{}", static_cast<int>(colour), text.substr(0, length), text.substr(length));
}

}  // namespace gpucheck::inline core
