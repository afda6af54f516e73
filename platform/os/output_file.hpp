#pragma once

#include <string>

#include "platform/os/descriptor.hpp"
#include "platform/os/janitor.hpp"

namespace gpucheck::platform {

/// A file that appears under its name only when it is whole. Until commit(), an earlier file there stays intact, and
/// afterwards it has the same owner, mode, access list and other names. A link is followed, and a pipe or device is
/// written to directly. Failures throw std::system_error, or UsageError if there is no place for a draft.
class OutputFile {
 public:
  /// A new file gets `mode`, less the umask.
  explicit OutputFile(const std::string& path, unsigned mode = 0666);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  [[nodiscard]] int descriptor() const { return file_.number(); }
  void commit();

 private:
  /// These two return whether they could, and leave errno set if not.
  bool open_draft(const std::string& folder, unsigned mode);
  bool open_draft_elsewhere();
  bool rename_draft();
  void copy_draft() const;

  /// Empty if there is no draft.
  std::string target_;
  std::string draft_;
  /// Where the file system allows, the draft has no name until commit(), so the kernel removes it whatever happens.
  bool has_name_ = false;
  /// Whether a new file could not stand for the earlier one, which is then written over.
  bool is_in_place_ = false;
  Descriptor file_;
  IfKilled if_killed_;
};

/// Writes a whole OutputFile.
void write_file(const std::string& path, std::string_view contents, unsigned mode = 0666);

}  // namespace gpucheck::platform
