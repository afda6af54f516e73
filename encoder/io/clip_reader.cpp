#include "encoder/io/clip_reader.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "core/lists.hpp"
#include "core/text.hpp"
#include "encoder/encoder.hpp"
#include "platform/os/descriptor.hpp"
#include "platform/os/worker.hpp"

namespace gpucheck::encoder {
namespace {

constexpr std::string_view y4m_signature = "YUV4MPEG2 ";
constexpr size_t max_y4m_line_bytes = 4096;
/// JPEG's colours are BT.601's, and Y4M cannot say that a video has others.
constexpr const char* convert_advice =
    "convert it with: ffmpeg -i FILE -vf scale=out_color_matrix=bt601 -pix_fmt yuvj420p clip.y4m";

std::string read_text(int descriptor, size_t size) {
  std::string text(size, '\0');
  text.resize(platform::read_fully(descriptor, std::as_writable_bytes(std::span(text))));
  return text;
}

/// Appends to `line` up to and including a newline. False if the input ends first, or the line is too long.
bool read_rest_of_line(const std::function<std::string(size_t)>& read, std::string& line) {
  while (!line.ends_with('\n')) {
    const std::string next = read(1);
    if (next.empty() || line.size() >= max_y4m_line_bytes) return false;
    line += next;
  }
  return true;
}

/// A ratio such as 30000:1001. Y4M writes 0:0 for one that is not known.
std::optional<std::pair<int, int>> parse_ratio(const std::string& text) {
  const Strings sides = split(text, ':');
  const std::pair ratio(parse_integer<int>(sides.front()).value_or(0), parse_integer<int>(sides.back()).value_or(0));
  return sides.size() == 2 && ratio.first > 0 && ratio.second > 0 ? std::optional(ratio) : std::nullopt;
}

/// 0 for a pipe or a device.
uint64_t regular_file_size(int descriptor) {
  struct stat status {};
  return fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
}

/// Fills the buffer with the frames that start at these offsets.
void read_frames_at(int descriptor, const std::vector<uint64_t>& offsets, std::span<uint8_t> buffer) try {
  const size_t size = buffer.size() / offsets.size();
  for (size_t frame = 0; frame < offsets.size(); ++frame) {
    if (platform::read_fully_at(descriptor, offsets[frame],
                                std::as_writable_bytes(buffer.subspan(frame * size, size))) < size)
      throw ReadError("the file became shorter while it was being read");
  }
} catch (const std::system_error& failure) {
  throw ReadError(failure.what());
}

/// Names the container or image format that `start` begins with, or returns null. Taken for raw video, such a file
/// would encode as noise.
const char* detect_other_format(std::string_view start) {
  struct Signature {
    size_t offset;
    std::string_view bytes;
    const char* format;
  };
  constexpr Signature signatures[] = {{8, "AVI LIST", "AVI"},
                                      {4, "ftypisom", "MP4"},
                                      {4, "ftypmp4", "MP4"},
                                      {4, "ftypqt", "QuickTime"},
                                      {0, "\x1a\x45\xdf\xa3", "Matroska"},
                                      {5, "\x10JFIF", "JPEG"},
                                      {0, "\x89PNG\r\n", "PNG"}};
  for (const Signature& signature : signatures) {
    if (start.substr(std::min(signature.offset, start.size())).starts_with(signature.bytes)) return signature.format;
  }
  return nullptr;
}

}  // namespace

Result<ClipFormat> parse_y4m_header(std::string_view line) {
  ClipFormat format{.is_y4m = true, .range = Range::limited};
  for (const std::string& tag : words(line.substr(std::min(y4m_signature.size(), line.size())))) {
    const std::string value = tag.substr(1);
    if (tag[0] == 'W' || tag[0] == 'H') {
      int& side = tag[0] == 'W' ? format.width : format.height;
      side = parse_integer<int>(value).value_or(0);
      if (side < 1 || side > encoder::largest_side)
        return error("its header says {}, and a side must be from 1 to {}", tag, encoder::largest_side);
    }
    if (tag[0] == 'C' && !has(Strings{"420", "420jpeg", "420mpeg2", "420paldv"}, value))
      return error("its header says {}, which is not 8-bit 4:2:0; {}", tag, convert_advice);
    const auto ratio = parse_ratio(value);
    if (tag[0] == 'F' && ratio) std::tie(format.rate, format.rate_scale) = *ratio;
    if (tag[0] == 'A' && ratio) format.pixel_aspect = in_16_bits(ratio->first, ratio->second);
    if (tag == "XCOLORRANGE=FULL") format.range = Range::full;
  }
  if (format.width == 0 || format.height == 0) return error("its Y4M header lacks the width or the height");
  return format;
}

Result<ClipFormat> read_clip_format(int descriptor) {
  // 16 bytes cover the longest signature, and do not go past the shortest Y4M header.
  std::string start = read_text(descriptor, 16);
  if (const char* format = detect_other_format(start))
    return error("this is {}, not Y4M or raw YUV 4:2:0; {}", format, convert_advice);
  if (!start.starts_with(y4m_signature)) return ClipFormat{.read_ahead = {start.begin(), start.end()}};
  if (!read_rest_of_line([&](size_t size) { return read_text(descriptor, size); }, start))
    return error("its Y4M header is cut short, or longer than {} bytes", max_y4m_line_bytes);
  return parse_y4m_header(split(start, '\n').front());
}

ClipReader::ClipReader(int descriptor, const ClipFormat& format, std::optional<uint64_t> most_frames)
    : descriptor_(descriptor),
      is_y4m_(format.is_y4m),
      frame_size_(frame_bytes(format.width, format.height)),
      most_frames_(most_frames),
      read_ahead_(format.read_ahead.begin(), format.read_ahead.end()) {
  file_size_ = regular_file_size(descriptor);
  if (file_size_ == 0) return;
  position_ = lseek(descriptor, 0, SEEK_CUR) - std::exchange(read_ahead_, {}).size();
}

size_t ClipReader::take(std::span<uint8_t> buffer) try {
  platform::announce_waiting();  // a pipe may block for any length of time
  const size_t ahead = std::min(read_ahead_.size(), buffer.size());
  std::copy_n(read_ahead_.begin(), ahead, buffer.begin());
  read_ahead_.erase(read_ahead_.begin(), read_ahead_.begin() + static_cast<ptrdiff_t>(ahead));
  const std::span<std::byte> rest = std::as_writable_bytes(buffer.subspan(ahead));
  const size_t bytes = ahead + (is_file() ? platform::read_fully_at(descriptor_, position_, rest)
                                          : platform::read_fully(descriptor_, rest));
  position_ += bytes;
  return bytes;
} catch (const std::system_error& failure) {
  throw ReadError(failure.what());
}

bool ClipReader::skip_frame_header() {
  constexpr std::string_view marker = "FRAME";
  const auto take_text = [this](size_t size) {
    std::string text(size, '\0');
    text.resize(take({reinterpret_cast<uint8_t*>(text.data()), size}));
    return text;
  };
  std::string line = take_text(marker.size() + 1);
  const bool is_cut_short = line.size() <= marker.size();
  const bool is_whole = !is_cut_short && line.starts_with(marker) && read_rest_of_line(take_text, line);
  if (!is_cut_short && (!line.starts_with(marker) || line.size() >= max_y4m_line_bytes))
    throw ReadError(
        fmt::format("frame {} does not start with a FRAME line, so the file is damaged or its header's size is wrong",
                    frames_ + 1));
  leftover_bytes_ = line.size();
  return is_whole;
}

bool ClipReader::next_frame(const std::function<uint64_t()>& fetch) {
  if (std::exchange(has_ended_, true) || frames_ == most_frames_ || (is_y4m_ && !skip_frame_header())) return false;
  if (const uint64_t bytes = fetch(); bytes < frame_size_) {
    leftover_bytes_ += bytes;
    return false;
  }
  has_ended_ = false;
  leftover_bytes_ = 0;
  ++frames_;
  return true;
}

bool ClipReader::read(std::span<uint8_t> frame) {
  return next_frame([&] { return take(frame); });
}

FrameRun ClipReader::next_run(size_t most_frames) {
  const auto skip = [this] {
    // A file that is still being written may have grown.
    if (position_ + frame_size_ > file_size_) file_size_ = std::max(file_size_, regular_file_size(descriptor_));
    const uint64_t bytes = std::min<uint64_t>(frame_size_, file_size_ - std::min(position_, file_size_));
    position_ += bytes;
    return bytes;
  };
  std::vector<uint64_t> offsets;
  try {
    while (offsets.size() < most_frames && next_frame(skip)) offsets.push_back(position_ - frame_size_);
  } catch (const ReadError&) {
    failure_ = std::current_exception();
  }
  if (offsets.empty() && failure_)
    return {1, [failure = std::exchange(failure_, {})](auto) { std::rethrow_exception(failure); }};
  return {offsets.size(),
          [descriptor = descriptor_, offsets](auto buffer) { read_frames_at(descriptor, offsets, buffer); }};
}

void ClipReader::finish() const {
  if (is_file()) lseek(descriptor_, static_cast<off_t>(position_), SEEK_SET);
}

}  // namespace gpucheck::encoder
