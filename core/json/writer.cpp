#include "core/json/writer.hpp"

#include <rapidjson/encodedstream.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/prettywriter.h>

#include <algorithm>
#include <cmath>

#include "core/layout.hpp"

namespace gpucheck::inline core {

struct JsonWriter::Output {
  Layout layout;
  rapidjson::StringBuffer buffer;
  rapidjson::Writer<rapidjson::StringBuffer> one_line{buffer};
  rapidjson::PrettyWriter<rapidjson::StringBuffer> indented{buffer};

  /// RapidJSON's two writers have the same functions, but none is virtual.
  template <class Call>
  void write(Call call) {
    if (layout == Layout::indented) {
      call(indented);
    } else {
      call(one_line);
    }
  }
};

JsonWriter::JsonWriter(Layout layout) : output_(std::make_unique<Output>()) {
  output_->layout = layout;
  output_->indented.SetIndent(' ', 2);
}

JsonWriter::~JsonWriter() = default;

void JsonWriter::null() {
  output_->write([](auto& out) { out.Null(); });
}

void JsonWriter::boolean(bool value) {
  output_->write([&](auto& out) { out.Bool(value); });
}

void JsonWriter::integer(int64_t value) {
  output_->write([&](auto& out) { out.Int64(value); });
}

void JsonWriter::unsigned_integer(uint64_t value) {
  output_->write([&](auto& out) { out.Uint64(value); });
}

void JsonWriter::number(double value) {
  if (!std::isfinite(value)) return null();
  // RapidJSON's own digits are not always the nearest ones, which would change those of a saved report.
  std::string digits = fmt::format("{}", value);
  if (digits.find_first_of(".e") == std::string::npos) digits += ".0";
  output_->write([&](auto& out) { out.RawValue(digits.data(), digits.size(), rapidjson::kNumberType); });
}

void JsonWriter::string(std::string_view text) {
  const std::string valid = as_utf8(text);
  output_->write([&](auto& out) { out.String(valid.data(), static_cast<unsigned>(valid.size())); });
}

void JsonWriter::start_object() {
  output_->write([](auto& out) { out.StartObject(); });
}

void JsonWriter::end_object() {
  output_->write([](auto& out) { out.EndObject(); });
}

void JsonWriter::start_list() {
  output_->write([](auto& out) { out.StartArray(); });
}

void JsonWriter::end_list() {
  output_->write([](auto& out) { out.EndArray(); });
}

std::string JsonWriter::text() const {
  // JSON is read in terminals too, and means the same by these escapes.
  return without_unicode_controls({output_->buffer.GetString(), output_->buffer.GetSize()});
}

std::string as_utf8(std::string_view bytes) {
  if (std::ranges::all_of(bytes, [](unsigned char byte) { return byte < 0x80; })) return std::string(bytes);
  std::string text;
  while (!bytes.empty()) {
    rapidjson::MemoryStream stream(bytes.data(), bytes.size());
    unsigned code_point = 0;
    const bool is_valid = rapidjson::UTF8<>::Decode(stream, &code_point);
    text += is_valid ? bytes.substr(0, stream.Tell()) : "\ufffd";
    bytes.remove_prefix(is_valid ? stream.Tell() : 1);
  }
  return text;
}

std::string from_any_unicode(std::string_view bytes) {
  rapidjson::MemoryStream raw(bytes.data(), bytes.size());
  rapidjson::AutoUTFInputStream<unsigned, rapidjson::MemoryStream> stream(raw);
  if (stream.GetType() == rapidjson::kUTF8) return std::string(bytes);
  rapidjson::StringBuffer text;
  while (stream.Peek() != 0 &&
         rapidjson::Transcoder<rapidjson::AutoUTF<unsigned>, rapidjson::UTF8<>>::Transcode(stream, text))
    continue;
  return {text.GetString(), text.GetSize()};
}

}  // namespace gpucheck::inline core
