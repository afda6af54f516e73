#include "encoder/io/background_writer.hpp"

#include <unistd.h>

#include "platform/os/descriptor.hpp"
#include "platform/os/worker.hpp"

namespace gpucheck::encoder {
namespace {

constexpr size_t most_waiting_bytes = 4 << 20;

}  // namespace

BackgroundWriter::BackgroundWriter(int descriptor) : descriptor_(descriptor) {}

BackgroundWriter::~BackgroundWriter() {
  platform::announce_waiting();
  {
    const std::lock_guard lock(mutex_);
    is_closed_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

void BackgroundWriter::append(std::string_view bytes) {
  platform::announce_waiting();  // a pipe may block for any length of time
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return waiting_.size() < most_waiting_bytes || !failure_.empty(); });
  if (!failure_.empty()) throw WriteError(failure_);
  waiting_ += bytes;
  size_ += bytes.size();
  changed_.notify_all();
}

void BackgroundWriter::flush() {
  platform::announce_waiting();
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return (waiting_.empty() && !is_writing_) || !failure_.empty(); });
  if (!failure_.empty()) throw WriteError(failure_);
}

void BackgroundWriter::overwrite(uint64_t offset, std::string_view bytes) {
  flush();
  const uint64_t end = size_;
  lseek(descriptor_, static_cast<off_t>(offset), SEEK_SET);
  append(bytes);
  flush();
  lseek(descriptor_, static_cast<off_t>(end), SEEK_SET);
  size_ = end;
}

void BackgroundWriter::write_until_closed() try {
  std::string bytes;
  while (true) {
    std::unique_lock lock(mutex_);
    is_writing_ = false;
    changed_.notify_all();
    changed_.wait(lock, [this] { return !waiting_.empty() || is_closed_; });
    if (waiting_.empty()) return;
    bytes.clear();
    std::swap(bytes, waiting_);
    is_writing_ = true;
    changed_.notify_all();
    lock.unlock();
    platform::write_fully(descriptor_, bytes);
  }
} catch (const std::system_error& failure) {
  const std::lock_guard lock(mutex_);
  failure_ = failure.what();
  changed_.notify_all();
}

}  // namespace gpucheck::encoder
