#include "encoder/io/avi_writer.hpp"

#include <fmt/format.h>

#include "core/text.hpp"

// The structures are Microsoft's and those of the OpenDML AVI File Format Extensions, field by field.
namespace gpucheck::encoder {
namespace {

constexpr size_t chunk_header_bytes = 8;
/// A frame has an entry of 8 bytes in its part's index, and in the first part one of 16 in AVI 1.0's.
constexpr size_t index_bytes_per_frame = 24;
constexpr const char* frame_chunk = "00dc";

/// Encodes each value as a little-endian 32-bit integer.
std::string le32(std::initializer_list<uint64_t> values) {
  std::string bytes;
  for (const uint64_t value : values) {
    for (int shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(value >> shift);
  }
  return bytes;
}

std::string le64(uint64_t value) { return le32({value, value >> 32}); }

std::string chunk(const std::string& name, const std::string& body) { return name + le32({body.size()}) + body; }

uint64_t chunk_bytes(uint64_t body) { return chunk_header_bytes + body + body % 2; }

std::string extension_header(uint64_t riff_bytes, uint64_t movie_bytes) {
  return "RIFF" + le32({riff_bytes}) + "AVIXLIST" + le32({movie_bytes}) + "movi";
}

}  // namespace

AviWriter::AviWriter(BackgroundWriter& file, ClipFormat format, Limits limits)
    : file_(file), format_(std::move(format)), limits_(limits) {
  start_part();
}

std::string AviWriter::stream_header() const {
  const auto width = static_cast<uint64_t>(format_.width);
  const auto height = static_cast<uint64_t>(format_.height);
  const auto rate = static_cast<uint64_t>(format_.rate);
  const auto scale = static_cast<uint64_t>(format_.rate_scale);
  const std::string stream =
      "vidsMJPG" + le32({0, 0, 0, scale, rate, 0, frames_, largest_frame_, 0xffffffff, 0, 0, width | height << 16});
  const std::string bitmap = le32({40, width, height, 1 | 24 << 16}) + "MJPG" + le32({width * height * 3, 0, 0, 0, 0});

  // An index of the parts' indexes, whose entries are 4 words long.
  std::string index = le32({4, parts_.size()}) + frame_chunk + le32({0, 0, 0});
  const size_t index_bytes = index.size() + 16 * limits_.parts;
  for (const Part& part : parts_) index += le64(part.index_offset) + le32({part.index_bytes, part.frames});
  index.resize(index_bytes);

  // The video's properties give the shape of the whole picture, and describe one field that fills it.
  const PixelAspect picture = in_16_bits(width * format_.pixel_aspect.width, height * format_.pixel_aspect.height);
  const std::string properties = le32({0, 0, (rate + scale / 2) / scale, width, height,
                                       static_cast<uint64_t>(picture.width) << 16 | picture.height, width, height, 1}) +
                                 le32({height, width, height, width, 0, 0, 0, 0});
  return chunk("LIST", "strl" + chunk("strh", stream) + chunk("strf", bitmap) + chunk("indx", index) +
                           chunk("vprp", properties));
}

std::string AviWriter::header() const {
  constexpr uint64_t has_index = 0x10;
  const Part first = parts_.empty() ? Part() : parts_.front();
  const auto microseconds = std::min<uint64_t>(uint64_t{1'000'000} * format_.rate_scale / format_.rate, UINT32_MAX);
  const std::string main =
      le32({microseconds, 0, 0, has_index, first.frames, 0, 1, largest_frame_, static_cast<uint64_t>(format_.width),
            static_cast<uint64_t>(format_.height), 0, 0, 0, 0});
  const std::string total = le32({frames_}) + std::string(244, '\0');
  return "RIFF" + le32({first.riff_bytes}) + "AVI " +
         chunk("LIST", "hdrl" + chunk("avih", main) + stream_header() + chunk("LIST", "odml" + chunk("dmlh", total))) +
         "LIST" + le32({first.movie_bytes}) + "movi";
}

void AviWriter::start_part() {
  part_start_ = file_.size();
  file_.append(parts_.empty() ? header() : extension_header(0, 0));
  movie_start_ = file_.size() - 4;
  frame_sizes_.clear();
}

void AviWriter::add(std::string_view jpeg) {
  const uint64_t part_bytes =
      file_.size() - part_start_ + chunk_bytes(jpeg.size()) + index_bytes_per_frame * (frame_sizes_.size() + 1);
  if (part_bytes > limits_.part_bytes && !frame_sizes_.empty()) {
    if (parts_.size() + 1 == limits_.parts) {
      throw WriteError(fmt::format(
          "an AVI holds at most {}, which is {} of this clip; write a .mjpeg file, which has no limit, or use -f {}",
          memory_size(limits_.parts * limits_.part_bytes), counted(frames_, "frame"), frames_));
    }
    finish_part();
    start_part();
  }
  file_.append(frame_chunk + le32({jpeg.size()}));
  file_.append(jpeg);
  if (jpeg.size() % 2 != 0) file_.append(std::string(1, '\0'));
  frame_sizes_.push_back(static_cast<uint32_t>(jpeg.size()));
  largest_frame_ = std::max<uint64_t>(largest_frame_, jpeg.size());
  ++frames_;
}

void AviWriter::finish_part() {
  constexpr uint64_t is_key_frame = 0x10;
  constexpr uint64_t lists_chunks = 1 << 24;
  std::string index = le32({2 | lists_chunks, frame_sizes_.size()}) + frame_chunk + le64(movie_start_) + le32({0});
  std::string old_index;
  uint64_t offset = 4;
  for (const uint32_t size : frame_sizes_) {
    index += le32({offset + chunk_header_bytes, size});
    if (parts_.empty()) old_index += frame_chunk + le32({is_key_frame, offset, size});
    offset += chunk_bytes(size);
  }
  Part part{.index_offset = file_.size(), .index_bytes = chunk_bytes(index.size()), .frames = frame_sizes_.size()};
  file_.append(chunk("ix00", index));
  part.movie_bytes = file_.size() - movie_start_;
  if (parts_.empty()) file_.append(chunk("idx1", old_index));
  part.riff_bytes = file_.size() - part_start_ - chunk_header_bytes;
  if (!parts_.empty()) file_.overwrite(part_start_, extension_header(part.riff_bytes, part.movie_bytes));
  parts_.push_back(part);
}

void AviWriter::finish() {
  finish_part();
  file_.overwrite(0, header());
}

}  // namespace gpucheck::encoder
