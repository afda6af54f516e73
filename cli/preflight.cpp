#include "preflight/preflight.hpp"

#include <atomic>
#include <set>

#include "checks/judge.hpp"
#include "cli/check_run.hpp"
#include "core/lists.hpp"
#include "core/paths.hpp"
#include "platform/os/files.hpp"
#include "platform/os/orphans.hpp"
#include "platform/os/parallel.hpp"
#include "preflight/archive.hpp"
#include "preflight/class_list.hpp"
#include "report/class_table.hpp"

namespace gpucheck::cli {
namespace {

struct PreflightCommand {
  CheckOptions check;
  preflight::PreflightOptions options;
  Strings paths;
  std::string format = "text";
  bool each = false;
  std::optional<std::string> feedback;
  std::optional<double> deadline;
};

Report report_of(std::vector<Finding> findings, const std::optional<profiles::Profile>& profile, bool strict) {
  Report report = checks::new_report();
  report.kind = ReportKind::preflight;
  report.selection = {.level = Level::env, .only = {"preflight"}, .strict = strict};
  report.findings = std::move(findings);
  report.verdict = checks::verdict_of(report);
  if (!profile) return report;
  const bool fails = has(mapped(report.findings, &Finding::status), Status::fail);
  report.profile =
      ProfileMatch{profile->name, report.verdict == Verdict::incomplete ? std::nullopt : std::optional(!fails),
                   profiles::to_yaml(*profile)};
  return report;
}

Exit check_one(PreflightCommand command) {
  command.check.format = read_choice<report::Format>("--format", command.format);
  const std::optional<profiles::Profile> profile = choose_profile(command.check, {});
  ReportFiles files(command.check);
  std::vector<Finding> findings;
  {
    platform::ProgressLine progress(command.check.system);
    progress.show("reading and compiling");
    const platform::OrphanSweeper sweeper;
    findings =
        or_usage_error(preflight::Preflight(command.check.system, command.options, profile).check(command.paths));
  }
  return files.deliver(report_of(findings, profile, command.check.strict));
}

using ClassFormat = std::string (*)(const std::vector<report::ClassRow>&);

/// By a format's name, or by a file's ending.
ClassFormat class_format(const std::string& option, const std::string& value) {
  const std::map<std::string, ClassFormat> formats{{"text", report::class_as_text},
                                                   {"txt", report::class_as_text},
                                                   {"csv", report::class_as_csv},
                                                   {"json", report::class_as_json},
                                                   {"html", report::class_as_page}};
  const auto found = formats.find(lowercase(value.substr(value.rfind('.') + 1)));
  if (found == formats.end())
    throw UsageError(fmt::format("{} {}: with --each, use text, csv, json or html", option, shell_word(value)));
  return found->second;
}

void write_feedback(const std::string& folder, const std::vector<report::ClassRow>& rows) {
  std::set<std::string> taken;
  for (const report::ClassRow& row : rows) {
    const std::string stem = join(where(split(preflight::without_archive_ending(row.name), '/'),
                                        [](const std::string& part) { return !part.empty() && part != ".."; }),
                                  "_")
                                 .substr(0, 200);
    std::string name = stem;
    for (int number = 2; !taken.insert(name).second; ++number) name = fmt::format("{}-{}", stem, number);
    const std::string path = fmt::format("{}/{}.txt", folder, name);
    with_file(path, [&] { platform::write_file(path, report::feedback_for(row)); });
  }
}

Exit check_each(const PreflightCommand& command) {
  const CheckOptions& check = command.check;
  const ClassFormat format = class_format("--format", command.format);
  for (const std::string& path : check.outputs) class_format("--output", path);
  const std::optional<profiles::Profile> profile = choose_profile(check, {});
  const preflight::Preflight checker(check.system, command.options, profile);
  preflight::ClassList list(check.system, command.paths);
  // What an earlier run wrote into the folder is no hand-in.
  std::erase_if(list.submissions, [&](const preflight::Submission& one) {
    const auto is_it = [&](const std::string& path) { return platform::same_file(path, one.path); };
    return is_it(command.feedback.value_or("")) || is_it(check.profile) || std::ranges::any_of(check.outputs, is_it);
  });
  if (command.feedback) with_file(*command.feedback, [&] { std::filesystem::create_directories(*command.feedback); });
  std::list<platform::OutputFile> files;
  for (const std::string& path : check.outputs) with_file(path, [&] { files.emplace_back(path); });

  std::vector<report::ClassRow> rows(list.submissions.size());
  {
    platform::ProgressLine progress(check.system);
    const platform::OrphanSweeper sweeper;
    std::atomic<size_t> done = 0;
    platform::for_each_index(rows.size(), platform::core_count(), [&](size_t at) {
      const preflight::Submission& one = list.submissions[at];
      progress.show(fmt::format("{} of {} checked", done.load(), counted(rows.size(), "hand-in")));
      const auto findings = one.refusal ? tl::unexpected(*one.refusal) : checker.check_apart(one.path, one.name);
      rows[at] = {one.name,
                  findings.map([&](const std::vector<Finding>& all) { return report_of(all, profile, check.strict); })};
      ++done;
    });
  }
  auto file = files.begin();
  for (const std::string& path : check.outputs) {
    with_file(path, [&] {
      platform::write_fully(file->descriptor(), class_format("--output", path)(rows));
      file++->commit();
    });
  }
  if (command.feedback) write_feedback(*command.feedback, rows);
  print(format(rows));
  const auto verdicts =
      mapped(rows, [](const report::ClassRow& row) { return row.report ? row.report->verdict : Verdict::fail; });
  if (has(verdicts, Verdict::fail)) return Exit::fail;
  return has(verdicts, Verdict::incomplete) ? Exit::incomplete : Exit::pass;
}

}  // namespace

void add_preflight_command(CLI::App& program, Exit& exit) {
  using preflight::Effort;
  const auto request = std::make_shared<PreflightCommand>();
  preflight::PreflightOptions& options = request->options;
  CLI::App& command = *program.add_subcommand("preflight", "Tell whether a project will work in the lab");
  command.add_option("PATH", request->paths, "Folders, archives, sources or built programs")->required();
  add_profile_option(command, request->check);
  command.get_option("--profile")->description("The lab (default: this machine)");
  add_list(command, "--exclude", options.excluded, "GLOB", "Leave out these files and folders");
  command.add_flag_callback(
      "--no-compile", [&options] { options.effort = Effort::read; }, "Only read; do not try nvcc");
  CLI::Option* build =
      command
          .add_flag_callback(
              "--build", [&options] { options.effort = Effort::build; }, "Run the project's own build, in a sandbox")
          ->excludes("--no-compile");
  command.add_flag("--no-sandbox", options.goes_without_sandbox, "Run it with all your rights")->needs(build);
  add_time(command, "--deadline", request->deadline, "For each build (default 5m)");
  CLI::Option* each = command.add_flag("--each", request->each, "Take each path or entry as its own hand-in");
  command.add_option("--feedback", request->feedback, "Write a file for each hand-in here")
      ->type_name("DIR")
      ->needs(each);
  add_report_options(command, request->check);
  command.remove_option(command.get_option("--format"));
  command.add_option("--format", request->format, "As for check; with --each, text, csv, json or html")
      ->type_name("text|json|junit|markdown|prometheus|sarif|csv|html");
  command.callback([request, &exit] {
    for (const std::string& path : request->check.outputs) {
      // No other build file ends as a report does.
      if (has(Strings{"CMakeLists.txt", "compile_commands.json"}, file_name(path)))
        throw UsageError(path + ": this is the name of a build file, which the report would destroy");
    }
    request->options.build_seconds = request->deadline.value_or(request->options.build_seconds);
    exit = request->each ? check_each(*request) : check_one(*request);
  });
}

}  // namespace gpucheck::cli
