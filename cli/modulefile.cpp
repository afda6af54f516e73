#include "setup/modulefile.hpp"

#include "cli/toolkit_options.hpp"
#include "core/paths.hpp"
#include "platform/os/output_file.hpp"
#include "platform/os/terminal.hpp"

namespace gpucheck::cli {

void add_modulefile_command(CLI::App& program, Exit& /*exit*/) {
  struct Options {
    setup::ToolkitRequest request;
    std::optional<setup::ModuleLanguage> language;
    std::string output;
  };
  const auto options = std::make_shared<Options>();
  CLI::App& command = *program.add_subcommand("modulefile", "Print a modulefile for a toolkit");
  add_toolkit_options(command, options->request, "A version or a folder (default: the best)");
  add_choice<setup::ModuleLanguage>(command, "--format", options->language, "Lua is for Lmod alone (default tcl)");
  command.add_option("--output", options->output, "Write it here; an ending of .lua means Lua")->type_name("FILE");
  command.callback([options] {
    const setup::ModuleLanguage language = options->language.value_or(
        options->output.ends_with(".lua") ? setup::ModuleLanguage::lua : setup::ModuleLanguage::tcl);
    const std::string text = setup::modulefile_for(
        setup::choose_installation(options->request, setup::survey_machine(options->request.system)), language);
    if (options->output.empty()) return platform::print_code(text);
    with_file(options->output, [&] {
      std::filesystem::create_directories(folder_of(std::filesystem::absolute(options->output)));
      platform::write_file(options->output, text);
    });
  });
}

}  // namespace gpucheck::cli
