#include "platform/os/output_file.hpp"

#include <fcntl.h>
#include <linux/falloc.h>
#include <linux/limits.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <random>

#include "core/paths.hpp"
#include "core/usage_error.hpp"
#include "platform/os/files.hpp"

namespace gpucheck::platform {
namespace {

/// O_TMPFILE, which the headers of glibc 2.17 lack.
constexpr int unnamed_file = 020000000 | O_DIRECTORY;

std::string path_of(const Descriptor& file) { return fmt::format("/proc/self/fd/{}", file.number()); }

/// A network file system reports a full disk only when a descriptor is closed.
bool has_been_written(const Descriptor& file) { return close(fcntl(file.number(), F_DUPFD_CLOEXEC, 0)) == 0; }

void require_success(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

/// Gives the draft the access list and the user's attributes of the file that it replaces, and no list from its folder.
bool copy_attributes(const std::string& from, const Descriptor& draft) {
  constexpr const char* access_list = "system.posix_acl_access";
  fremovexattr(draft.number(), access_list);
  std::string names(XATTR_LIST_MAX, '\0');
  names.resize(std::max<ssize_t>(listxattr(from.c_str(), names.data(), names.size()), 0));
  return std::ranges::all_of(split(names, '\0'), [&](const std::string& name) {
    if (name != access_list && !name.starts_with("user.")) return true;
    std::string value(XATTR_SIZE_MAX, '\0');
    const ssize_t size = getxattr(from.c_str(), name.c_str(), value.data(), value.size());
    return size >= 0 && fsetxattr(draft.number(), name.c_str(), value.data(), size, 0) == 0;
  });
}

/// Whatever file lies behind such a name, the shell has opened it, and may be appending to it.
std::optional<int> named_descriptor(const std::string& path) {
  if (path == "/dev/stdout") return STDOUT_FILENO;
  if (path == "/dev/stderr") return STDERR_FILENO;
  const bool is_numbered = path.starts_with("/dev/fd/") || path.starts_with("/proc/self/fd/");
  return is_numbered ? parse_integer<int>(path.substr(path.rfind('/') + 1)) : std::nullopt;
}

}  // namespace

OutputFile::OutputFile(const std::string& path, unsigned mode) {
  if (const auto number = named_descriptor(path)) {
    file_ = Descriptor(fcntl(*number, F_DUPFD_CLOEXEC, 0));
    require_success(bool(file_));
    return;
  }
  const auto earlier = file_status(path);
  if (earlier && !S_ISREG(earlier->st_mode)) {
    file_ = Descriptor(open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY));
    require_success(bool(file_));
    return;
  }
  // Renaming would replace even a file that the user has protected.
  require_success(!earlier || access(path.c_str(), W_OK) == 0);
  target_ = final_target(path);
  const bool is_beside = open_draft(folder_of(target_), earlier ? 0600 : mode);
  // A file that may be written can lie in a folder that may not, as one that is mounted into a container often does.
  const bool is_folder_closed = errno == EACCES || errno == EPERM || errno == EROFS;
  require_success(is_beside || (earlier && is_folder_closed));
  if (!is_beside && !open_draft_elsewhere())
    throw UsageError(path + ": it is first written as a draft, which neither its folder nor /tmp takes; set TMPDIR");
  if (!earlier) return;
  is_in_place_ = !is_beside || earlier->st_nlink > 1 || !copy_attributes(target_, file_) ||
                 fchown(file_.number(), earlier->st_uid, earlier->st_gid) != 0;
  if (!is_in_place_) fchmod(file_.number(), earlier->st_mode & ALLPERMS);
}

OutputFile::~OutputFile() {
  if (has_name_) unlink(draft_.c_str());
}

bool OutputFile::open_draft(const std::string& folder, unsigned mode) {
  draft_ = fmt::format("{}/.gpucheck-{:08x}", folder, std::random_device()());
  if_killed_ = IfKilled::remove(draft_);
  file_ = Descriptor(open(folder.c_str(), unnamed_file | O_RDWR | O_CLOEXEC, mode));
  // Giving it a name later needs /proc.
  if (file_ && exists(path_of(file_))) return true;
  file_ = Descriptor(open(draft_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  has_name_ = bool(file_);
  return has_name_;
}

bool OutputFile::open_draft_elsewhere() {
  const char* named = std::getenv("TMPDIR");
  // In a read-only container, only the last of these can be written.
  return (named != nullptr && *named != 0 && open_draft(named, 0600)) || open_draft("/tmp", 0600) ||
         open_draft("/dev/shm", 0600);
}

bool OutputFile::rename_draft() {
  if (!has_name_)
    require_success(linkat(AT_FDCWD, path_of(file_).c_str(), AT_FDCWD, draft_.c_str(), AT_SYMLINK_FOLLOW) == 0);
  has_name_ = rename(draft_.c_str(), target_.c_str()) != 0;
  // A mount point cannot be replaced.
  require_success(!has_name_ || errno == EBUSY || errno == EXDEV);
  return !has_name_;
}

void OutputFile::copy_draft() const {
  const Descriptor target(open(target_.c_str(), O_WRONLY | O_CLOEXEC));
  require_success(bool(target));
  const off_t size = lseek(file_.number(), 0, SEEK_END);
  // Taking the room first means that a full disk leaves the earlier contents alone.
  require_success(fallocate(target.number(), FALLOC_FL_KEEP_SIZE, 0, size) == 0 ||
                  (errno != ENOSPC && errno != EDQUOT));
  std::vector<std::byte> buffer(1 << 20);
  for (size_t done = 0, count = 0; (count = read_fully_at(file_.number(), done, buffer)) > 0; done += count)
    write_fully(target.number(), std::span(buffer).first(count));
  require_success(ftruncate(target.number(), size) == 0 && has_been_written(target));
}

void OutputFile::commit() {
  if (target_.empty()) return;
  require_success(has_been_written(file_));
  if (is_in_place_ || !rename_draft()) copy_draft();
  target_.clear();
}

void write_file(const std::string& path, std::string_view contents, unsigned mode) {
  OutputFile file(path, mode);
  write_fully(file.descriptor(), contents);
  file.commit();
}

}  // namespace gpucheck::platform
