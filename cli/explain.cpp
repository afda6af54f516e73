#include "checks/explain/explain.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "checks/explain/log_answer.hpp"
#include "checks/judge.hpp"
#include "cli/check_run.hpp"
#include "platform/os/descriptor.hpp"
#include "platform/os/files.hpp"
#include "platform/os/interrupt.hpp"
#include "report/reference.hpp"

namespace gpucheck::cli {
namespace {

struct ExplainOptions {
  Strings subject;
  std::optional<std::string> file;
  CheckOptions machine{.level = Level::env};
  bool reference = false;
};

std::vector<checks::LogMessage> messages_in_file(const std::string& path) {
  return with_file(path, [&] {
    const platform::Descriptor file(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                                : open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
    if (!file) throw std::system_error(errno, std::generic_category());
    checks::LogScanner scanner;
    std::string block(1 << 16, '\0');
    for (size_t filled = block.size(), total = 0; filled == block.size(); total += filled) {
      filled = platform::read_fully(file.number(), std::as_writable_bytes(std::span(block)));
      platform::throw_if_interrupted();
      if (total == 0 && block.starts_with("\x1f\x8b\x08"))
        throw UsageError(fmt::format("{}: it is compressed; use: zcat FILE | gpucheck explain -", path));
      scanner.feed(std::string_view(block).substr(0, filled));
    }
    return scanner.finish();
  });
}

std::string no_match_note(const ExplainOptions& options, const std::string& subject) {
  const bool is_one_word = !options.file && words(subject).size() == 1;
  if (is_one_word && platform::exists(subject))
    return fmt::format("'{}' is a file; to read it, use --file {}", subject, shell_word(subject));
  if (is_one_word) {
    return fmt::format("'{}' is not a check, a CUDA error or an Xid that gpucheck knows{}", subject.substr(0, 200),
                       parse_integer<int>(subject) ? "" : "; the nearest is " + checks::nearest_subject(subject));
  }
  return "this text has no error that gpucheck knows; to watch the program itself, use: gpucheck run -- COMMAND";
}

std::optional<Report> saved_report(const std::string& path) {
  if (path.empty()) return std::nullopt;
  Report report = or_usage_error(checks::read_report(path));
  report.selection = {.level = Level::env};
  checks::judge(report, std::nullopt);
  return report;
}

void run_explain(ExplainOptions options) {
  if (options.reference) return print(report::reference_page());
  if (options.subject == Strings{"-"}) options.file = "-";
  if (!options.file && options.subject.empty()) return print(checks::list_checks());
  const std::optional<Report> saved = saved_report(options.machine.from);

  const std::string subject = join(options.subject, " ");
  const std::optional<std::string> page = options.file ? std::nullopt : checks::look_up(subject);
  if (page) print(*page);
  // A look-up is the same everywhere, and is set against a machine only if a report is named.
  if (page && !saved) return;
  const std::string text = parse_integer<int>(subject) ? "CUDA error " + subject : subject;
  const auto messages = options.file ? messages_in_file(*options.file) : checks::messages_in(text);
  if (!page && messages.empty()) throw UsageError(no_match_note(options, subject));
  if (!page) print(checks::general_answer(messages));

  if (messages.empty() || messages.front().harmless || messages.front().checks.empty()) return;
  print("\n" + (saved ? checks::local_answer(*saved, messages.front(), "In " + options.machine.from)
                      : checks::local_answer(inspect_and_judge(options.machine), messages.front(), "On this machine")));
}

}  // namespace

void add_explain_command(CLI::App& program, Exit& /*exit*/) {
  const auto options = std::make_shared<ExplainOptions>();
  CLI::App& command = *program.add_subcommand("explain", "Explain an error message, a whole log or a check");
  CLI::Option* subject =
      command.add_option("SUBJECT", options->subject, "Pasted text, an id, a number or a name; - reads stdin");
  subject->type_name(any_words);
  CLI::Option* file = command.add_option_function<std::string>(
      "--file", [options](const std::string& path) { options->file = path; }, "Read the log from this file");
  file->type_name("FILE")->excludes(subject);
  command.add_option("--from", options->machine.from, "Look for the cause in a saved report")->type_name("REPORT");
  add_timeout(command, options->machine.system);
  command.add_flag("--reference", options->reference, "Print the reference page of checks, in Markdown")
      ->excludes(subject)
      ->excludes(file);
  command.callback([options] { run_explain(*options); });
}

}  // namespace gpucheck::cli
