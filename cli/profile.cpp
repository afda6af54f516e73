#include "cli/command.hpp"
#include "cli/profile_library.hpp"
#include "cli/report/layout.hpp"
#include "cli/terminal.hpp"

namespace gpucheck::cli {
namespace {

void list_all_profiles() {
  const profiles::Library library = profile_library(this_machine());
  std::vector<Strings> rows;
  Strings shown;
  for (const profiles::Listing& listing : profiles::list_profiles(library)) {
    if (has(shown, lowercase(listing.name))) continue;
    shown.push_back(lowercase(listing.name));
    const auto profile = profiles::load_profile(library, listing.path.empty() ? listing.name : listing.path);
    const std::string place = listing.path.empty() ? "" : fmt::format(" ({})", listing.path);
    rows.push_back(
        {listing.name, profile ? std::string(trim(profile->description + place)) : "Not valid: " + profile.error()});
  }
  std::ranges::sort(rows);
  print(table(rows));
}

Exit validate_profiles(const Strings& references) {
  const profiles::Library library = profile_library(this_machine());
  Exit exit = Exit::pass;
  for (const std::string& reference : references) {
    if (const auto profile = profiles::load_profile(library, reference)) {
      print(printable(reference) + " is valid\n");
    } else {
      print_note(profile.error());
      exit = Exit::usage;
    }
  }
  return exit;
}

}  // namespace

void add_profile_command(CLI::App& program, Exit& exit) {
  CLI::App& command = *program.add_subcommand("profile", "List, show and validate profiles");

  command.add_subcommand("list", "List the profiles that can be named")->callback(list_all_profiles);

  const auto references = std::make_shared<Strings>();
  CLI::App& show = *command.add_subcommand("show", "Print a profile, with 'extends' resolved");
  show.add_option("PROFILE", *references, "A name or a file")->required()->expected(1);
  show.callback([references] {
    print(profiles::to_yaml(
        or_usage_error(profiles::load_profile(profile_library(this_machine()), references->front()))));
  });

  CLI::App& validate = *command.add_subcommand("validate", "Check profiles for mistakes");
  validate.add_option("PROFILE", *references, "Names or files")->required();
  validate.callback([references, &exit] { exit = validate_profiles(*references); });

  command.allow_extras()->require_subcommand(0, 1)->callback([&command] {
    if (command.get_subcommands().empty() || !command.remaining().empty())
      throw UsageError("profile takes one of: list, show PROFILE, validate PROFILE...");
  });
}

}  // namespace gpucheck::cli
