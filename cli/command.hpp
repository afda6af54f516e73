#pragma once

#include <CLI/CLI.hpp>

#include "cli/exit.hpp"
#include "core/lists.hpp"
#include "core/names.hpp"
#include "platform/os/system.hpp"
#include "platform/os/terminal.hpp"

namespace gpucheck::cli {

using platform::print;
using platform::print_note;
using platform::this_machine;

/// Each adds its command to the program, with a callback that runs it and sets `exit`.
void add_check_command(CLI::App& program, Exit& exit);
void add_device_query_command(CLI::App& program, Exit& exit);
void add_python_command(CLI::App& program, Exit& exit);
void add_health_command(CLI::App& program, Exit& exit);
void add_status_command(CLI::App& program, Exit& exit);
void add_matmul_command(CLI::App& program, Exit& exit);
void add_bandwidth_command(CLI::App& program, Exit& exit);
void add_memtest_command(CLI::App& program, Exit& exit);
void add_burn_command(CLI::App& program, Exit& exit);
void add_encode_command(CLI::App& program, Exit& exit);
void add_explain_command(CLI::App& program, Exit& exit);
void add_profile_command(CLI::App& program, Exit& exit);
void add_toolkits_command(CLI::App& program, Exit& exit);
void add_env_command(CLI::App& program, Exit& exit);
void add_modulefile_command(CLI::App& program, Exit& exit);
void add_setup_command(CLI::App& program, Exit& exit);
void add_preflight_command(CLI::App& program, Exit& exit);
void add_init_command(CLI::App& program, Exit& exit);
void add_diff_command(CLI::App& program, Exit& exit);
void add_fleet_command(CLI::App& program, Exit& exit);
void add_completions_command(CLI::App& program, Exit& exit);

/// Takes the user's command off the end of `gpucheck run`'s arguments. CLI11 must not see it, since it would take a
/// word such as [a,b] apart.
Strings take_command_to_run(Strings& arguments);
void add_run_command(CLI::App& program, Exit& exit, const Strings& to_run);

/// The type name of an argument that names nothing, and so may be empty.
inline constexpr const char* any_words = "WORDS";

enum class TextOrJson { text, json };
constexpr auto names(TextOrJson /*unused*/) {
  using enum TextOrJson;
  return name_table<TextOrJson>({{text, "text"}, {json, "json"}});
}

template <Named E>
E read_choice(const std::string& flag, const std::string& text) {
  const auto value = named<E>(lowercase(text));
  if (!value) throw UsageError(fmt::format("{} {}: use {}", flag, shell_word(text), listed(all_names<E>(), "or")));
  return *value;
}

/// An option that takes the name of one of an enumeration's values.
template <Named E, class Target>
CLI::Option* add_choice(CLI::App& command, const std::string& flag, Target& target, const std::string& help) {
  const auto assign = [&target, flag](const std::string& text) { target = read_choice<E>(flag, text); };
  return command.add_option_function<std::string>(flag, assign, help)->type_name(join(all_names<E>(), "|"));
}

/// An option that takes several such names, with commas between them or by being repeated.
template <Named E>
CLI::Option* add_choices(CLI::App& command, const std::string& flag, std::vector<E>& target, const std::string& help) {
  const auto assign = [&target, flag](const Strings& lists) {
    for (const std::string& text : split(join(lists, ","), ','))
      add_once(target, read_choice<E>(flag, std::string(trim(text))));
  };
  return command.add_option_function<Strings>(flag, assign, help)->option_text("LIST")->allow_extra_args(false);
}

/// An option that takes a whole decimal number. CLI11's own would read 0640 as octal.
template <class Target>
CLI::Option* add_number(CLI::App& command, const std::string& flag, Target& target, int least, int most,
                        const std::string& help) {
  const auto assign = [&target, flag, least, most](const std::string& text) {
    const auto number = parse_integer<int>(text);
    if (!number || *number < least || *number > most) {
      throw UsageError(fmt::format("{} {}: give a whole number from {} to {}", split(flag, ',').front(),
                                   shell_word(text), least, most));
    }
    target = *number;
  };
  return command.add_option_function<std::string>(flag, assign, help)->type_name("N");
}

/// An option that can be repeated, with one value each time.
inline CLI::Option* add_list(CLI::App& command, const char* flag, Strings& values, const char* value_name,
                             const char* help) {
  return command.add_option(flag, values, help)->option_text(value_name)->allow_extra_args(false);
}

/// An option that takes a time such as 90, 30m or 2h, and gives it in seconds.
void add_time(CLI::App& command, const std::string& flag, std::optional<double>& seconds, const std::string& help);

/// Adds --timeout, which sets the system's timeout.
void add_timeout(CLI::App& command, platform::System& system);

}  // namespace gpucheck::cli
