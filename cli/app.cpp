#include "cli/app.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>

#include "checks/probes/workers.hpp"
#include "cli/command.hpp"
#include "cli/help/help.hpp"
#include "cli/nvidia/samples.hpp"
#include "core/lists.hpp"
#include "core/paths.hpp"
#include "core/release.hpp"
#include "encoder/io/worker.hpp"
#include "platform/os/interrupt.hpp"
#include "platform/os/janitor.hpp"
#include "platform/os/worker.hpp"
#include "preflight/real/supervisor.hpp"

namespace gpucheck::cli {
namespace {

[[noreturn]] void run_as_worker(const std::string& name, const std::string& request) {
  const std::map<std::string, void (*)(std::string_view)> workers{
      {"cuda", checks::cuda_worker},   {"nvml", checks::nvml_worker},   {"opencl", checks::opencl_worker},
      {"peers", checks::peers_worker}, {"tests", checks::tests_worker}, {"encode", encoder::encode_worker}};
  if (name == "build") preflight::supervise_build(request);
  platform::become_worker();
  workers.at(name)(request);
  platform::finish_worker();
  // A driver's exit handlers are slow, and can hang once every answer has been given.
  _exit(0);
}

void prepare_process() {
  // A file that took the number of a closed stdout would be written over. Opened the wrong way, these only fail.
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(standard, F_GETFD) < 0) open("/dev/null", standard == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
  std::signal(SIGCHLD, SIG_DFL);  // if it is inherited as ignored, children leave no status
  std::signal(SIGXFSZ, SIG_IGN);
  platform::catch_interrupts();
}

/// `check` is the command when none is named.
void add_default_command(const CLI::App& program, Strings& arguments) {
  if (!arguments.empty() && arguments.front() == "help") {
    arguments.erase(arguments.begin());
    arguments.emplace_back("--help");
  }
  const std::string first = arguments.empty() ? "-" : arguments.front();
  if (has(Strings{"-h", "--help", "--version"}, first)) return;
  const Strings commands =
      mapped(program.get_subcommands({}), [](const CLI::App* command) { return command->get_name(); });
  if (first.starts_with('-')) {
    arguments.insert(arguments.begin(), "check");
  } else if (!has(commands, first)) {
    throw UsageError(fmt::format("there is no command '{}'; the nearest is '{}'", first, nearest(first, commands)));
  }
}

bool runs_default_command(const Strings& arguments) {
  return arguments.empty() || (arguments.front().starts_with('-') &&
                               !has(Strings{"-h", "--help", "--man", "--complete"}, arguments.front()));
}

void add_other_commands(CLI::App& program, Exit& exit) {
  for (const auto add_command :
       {add_device_query_command, add_bandwidth_command, add_matmul_command,    add_memtest_command,
        add_burn_command,         add_status_command,    add_health_command,    add_python_command,
        add_encode_command,       add_profile_command,   add_toolkits_command,  add_env_command,
        add_modulefile_command,   add_setup_command,     add_preflight_command, add_init_command,
        add_fleet_command,        add_diff_command,      add_explain_command,   add_completions_command})
    add_command(program, exit);
}

/// An unset variable, as in `--from "$REPORT"`, must not quietly turn into this machine or another default.
void refuse_empty_names(CLI::App& command) {
  for (CLI::Option* option : command.get_options()) {
    const auto is_of_type = [&](const std::string& type) { return contains(option->get_type_name(), type); };
    const bool names_something = option->get_positional() && !is_of_type(any_words);
    if (names_something || std::ranges::any_of(words("DIR FILE LABELS NAME PATH RANGE REPORT"), is_of_type))
      option->check([](const std::string& value) { return value.empty() ? "the value is empty" : ""; });
  }
  for (CLI::App* subcommand : command.get_subcommands({})) refuse_empty_names(*subcommand);
}

Exit run_command(Strings arguments) {
  CLI::App program("Tells whether this machine is ready for CUDA work.", "gpucheck");
  program.set_version_flag("--version", fmt::format("gpucheck {}", gpucheck_version()))
      ->description("Print the release");
  program.require_subcommand(1);
  Exit exit = Exit::pass;
  add_check_command(program, exit);
  // Setting up the other commands takes a tenth of a run that only inspects the machine.
  if (!runs_default_command(arguments)) {
    add_run_command(program, exit, take_command_to_run(arguments));
    add_other_commands(program, exit);
  }
  // These two are for the build and for the shells.
  if (arguments == Strings{"--man"}) {
    print(man_page(program));
    return exit;
  }
  if (!arguments.empty() && arguments.front() == "--complete") {
    for (const std::string& word : completions(program, {arguments.begin() + 1, arguments.end()})) print(word + "\n");
    return exit;
  }
  add_default_command(program, arguments);
  refuse_empty_names(program);
  std::ranges::reverse(arguments);
  try {
    program.parse(arguments);
  } catch (const CLI::CallForVersion& request) {
    print(fmt::format("{}\n", request.what()));
  } catch (const CLI::CallForHelp&) {
    const CLI::App* command = &program;
    while (!command->get_subcommands().empty()) command = command->get_subcommands().front();
    print(help_page(*command));
  } catch (const CLI::ParseError& failure) {
    throw UsageError(fmt::format("{} (see --help)", failure.what()));
  }
  return exit;
}

Exit run_as(const std::string& name, Strings arguments) {
  if (name == "deviceQuery") return run_device_query_sample(arguments);
  if (name == "bandwidthTest") return run_bandwidth_sample(arguments);
  if (name == "matrixMul") return run_matrix_sample(arguments);
  return run_command(std::move(arguments));
}

}  // namespace

int run(Strings arguments) {
  const std::string name = arguments.empty() ? "" : file_name(arguments.front());
  if (!arguments.empty()) arguments.erase(arguments.begin());
  try {
    if (arguments.size() == 3 && arguments[0] == platform::worker_flag) run_as_worker(arguments[1], arguments[2]);
    prepare_process();
    const platform::Janitor janitor;
    const Exit exit = run_as(name, std::move(arguments));
    platform::throw_if_interrupted();
    return static_cast<int>(exit);
  } catch (const platform::Interrupted& interrupt) {
    const rlimit no_core{};  // a limit on CPU time is no crash
    setrlimit(RLIMIT_CORE, &no_core);
    std::signal(interrupt.signal, SIG_DFL);
    std::raise(interrupt.signal);  // so that a calling shell stops too
    return 128 + interrupt.signal;
  } catch (const UsageError& failure) {
    print_note(failure.what());
    return static_cast<int>(Exit::usage);
  } catch (const std::exception& failure) {
    print_note(fmt::format("could not finish: {}", failure.what()));
    return static_cast<int>(Exit::incomplete);
  }
}

}  // namespace gpucheck::cli
