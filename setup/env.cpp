#include "setup/env.hpp"

#include <unistd.h>

#include "checks/rules/python_evidence.hpp"
#include "core/paths.hpp"
#include "platform/os/files.hpp"
#include "platform/os/output_file.hpp"
#include "platform/os/terminal.hpp"
#include "setup/choice.hpp"
#include "setup/marked_block.hpp"
#include "setup/selection.hpp"

namespace gpucheck::setup {
namespace {

/// The shell that will evaluate the output. That is the parent process, which may differ from the login shell.
Shell shell_in_use(const platform::System& system) {
  if (const auto parent = shell_named(platform::read_line(fmt::format("/proc/{}/comm", getppid())).value_or("")))
    return *parent;
  return shell_named(system.variable("SHELL").value_or("")).value_or(Shell::bash);
}

std::string start_up_file(const platform::System& system, Shell shell) {
  const std::string home = system.variable("HOME").value_or("");
  if (!home.starts_with('/')) throw UsageError("HOME is not set, so there is no start-up file to change");
  const auto folder = [&](const char* variable, const std::string& usual) {
    const std::string value = system.variable(variable).value_or("");
    return value.starts_with('/') ? value : usual;
  };
  switch (shell) {
    case Shell::zsh: return folder("ZDOTDIR", home) + "/.zshrc";
    case Shell::fish: return folder("XDG_CONFIG_HOME", home + "/.config") + "/fish/config.fish";
    // A new .tcshrc would hide .cshrc.
    case Shell::tcsh:
      return home +
             (platform::exists(home + "/.cshrc") && !platform::exists(home + "/.tcshrc") ? "/.cshrc" : "/.tcshrc");
    case Shell::bash: break;
  }
  return home + "/.bashrc";
}

/// Gives what root has just made in a user's home to `owner`.
void hand_over(const std::string& path, const struct stat& owner) {
  if (geteuid() == 0 && lchown(path.c_str(), owner.st_uid, owner.st_gid) != 0)
    platform::print_note(fmt::format("warning: {} stays root's: {}", path, platform::error_text(errno)));
}

/// Makes a folder and any above it, each for the owner of the one that holds it. Returns its status.
struct stat make_users_folder(const std::string& path) {
  if (!platform::exists(path)) {
    const struct stat parent = make_users_folder(folder_of(path));
    std::filesystem::create_directory(path);
    hand_over(path, parent);
  }
  return platform::file_status(path).value();
}

/// Applies `edit` to the file's text, and keeps a backup. Returns whether the file changed.
bool edit_file(const std::string& path, const std::function<Result<std::string>(const std::string&)>& edit) {
  constexpr size_t largest_file = 16 << 20;
  const auto status = platform::file_status(path);
  const std::string before = status ? or_usage_error(platform::read_input(path, largest_file)) : "";
  const std::string after =
      or_usage_error(edit(before).map_error([&](const std::string& cause) { return path + ": " + cause; }));
  if (after == before) return false;
  with_file(path, [&] {
    const std::string target = platform::final_target(std::filesystem::absolute(path));
    const struct stat folder = make_users_folder(folder_of(target));
    platform::OutputFile file(path);
    platform::write_fully(file.descriptor(), after);
    if (status) {
      std::filesystem::remove(path + ".gpucheck-backup");
      platform::write_file(path + ".gpucheck-backup", before, status->st_mode & ACCESSPERMS);
      hand_over(path + ".gpucheck-backup", *status);
    }
    file.commit();
    if (!status) hand_over(target, folder);
  });
  if (status) platform::print_note(fmt::format("the earlier file is in {}.gpucheck-backup", path));
  return true;
}

const char* eval_example(Shell shell) {
  switch (shell) {
    case Shell::tcsh: return "eval \"`gpucheck env ...`\"";
    case Shell::fish: return "gpucheck env ... | source";
    default: return "eval \"$(gpucheck env ...)\"";
  }
}

void print_selection(Shell shell, const platform::Variables& variables) {
  std::string commands;
  for (const auto& [name, value] : variables) {
    if (shell == Shell::tcsh && contains(value, "\n"))
      throw UsageError(name + " holds a line break, which tcsh's eval cannot take");
    // csh reads the output as one line.
    commands +=
        (value.empty() ? unset_command(shell, name) : export_command(shell, name, quoted_for(shell, value))) + ";\n";
  }
  platform::print_code(commands);
  if (isatty(STDOUT_FILENO) == 0) return;
  platform::print_note(fmt::format("to apply this: {}", eval_example(shell)));
}

}  // namespace

void run_env(const EnvOptions& options) {
  const platform::System& system = options.request.system;
  // --write and --undo edit the login shell's file, even if a script in another shell runs this command.
  const auto login_shell =
      options.write || options.undo ? shell_named(system.variable("SHELL").value_or("")) : std::nullopt;
  const Shell shell = options.shell.value_or(login_shell.value_or(shell_in_use(system)));
  if (options.undo) {
    const std::string path = start_up_file(system, shell);
    return platform::print_note(edit_file(path, without_block) ? "took the block out of " + path
                                                               : path + " has no block of gpucheck's");
  }
  const Facts facts = survey_machine(system);
  const Installation toolkit = choose_installation(options.request, facts);
  if (runtime_folder(toolkit) && checks::would_hide_python_libraries(facts, toolkit)) {
    platform::print_note(fmt::format(
        "{} is left off LD_LIBRARY_PATH, since it would hide the CUDA libraries of the Python environment in {}",
        *runtime_folder(toolkit), checks::environment_name(facts)));
  }
  if (!options.write) return print_selection(shell, selecting_variables(system.variables, facts, toolkit));
  const std::string path = start_up_file(system, shell);
  const std::string commands = fmt::format("# To remove this block: gpucheck env --undo --shell {}\n{}", name_of(shell),
                                           start_up_commands(shell, facts, toolkit));
  edit_file(path, [&](const std::string& text) { return with_block(text, commands); });
  for (const std::string& name : variables_naming_others(system.variables, facts, toolkit))
    platform::print_note(
        fmt::format("warning: {} names another toolkit; if a start-up file sets that, take the line out", name));
  platform::print_note(fmt::format("{} selects {} in each new shell", path, toolkit.root));
}

}  // namespace gpucheck::setup
