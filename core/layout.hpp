#pragma once

#include "core/text.hpp"

/// Laying out text for a terminal.
namespace gpucheck::inline core {

inline constexpr size_t page_width = 80;

/// The text with each control character beyond ASCII spelled out, as in \u202e. Most change the direction of text.
std::string without_unicode_controls(std::string_view text);
/// The text with those and ASCII's spelled out, so that nothing from a machine or a file can steer a
/// terminal.
std::string printable(std::string_view text);
/// Breaks printable text at spaces into lines of at most `width` characters.
Strings wrap(std::string_view text, size_t width);

/// Wraps paragraphs to the page, after `lead` on the first line and `indent` spaces on the rest.
/// A line that starts with two spaces is a command, and is broken only where a shell allows it.
std::string paragraphs(std::string_view lead, std::string_view text, size_t indent);

/// Columns as wide as their contents. If that is wider than the page, the widest wrap.
std::string table(const std::vector<Strings>& rows, size_t indent = 0);

enum class Colour { green = 32, yellow = 33, red = 31, cyan = 36 };
/// Colours the first `length` characters, if `enabled`.
std::string coloured(std::string text, size_t length, Colour colour, bool enabled);

}  // namespace gpucheck::inline core
