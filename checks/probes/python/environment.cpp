#include "checks/probes/python/environment.hpp"

#include "core/lists.hpp"
#include "core/paths.hpp"
#include "platform/os/files.hpp"

namespace gpucheck::checks {
namespace {

using VenvSettings = std::map<std::string, std::string>;

std::optional<std::string> interpreter_in(const std::string& folder) {
  // Where a folder has both, `python` can still be Python 2.
  for (const char* name : {"/python3", "/python"}) {
    const std::string path = folder + name;
    const bool is_dead_link = !platform::exists(path) && platform::link_target(path);
    if (platform::is_program(path) || is_dead_link) return tidy_path(std::filesystem::absolute(path));
  }
  return std::nullopt;
}

/// The Python that a shim in this pyenv would start. Empty if it would go on down PATH.
std::optional<std::string> pyenv_interpreter(const platform::System& system, const std::string& pyenv_root) {
  std::string choice = system.variable("PYENV_VERSION").value_or("");
  for (std::string folder = system.variable("PWD").value_or(""); choice.empty() && folder.size() > 1;
       folder = folder_of(folder))
    choice = platform::read_line(folder + "/.python-version").value_or("");
  if (choice.empty()) choice = platform::read_line(pyenv_root + "/version").value_or("system");
  choice = choice.substr(0, choice.find_first_of(": \r\n"));
  if (auto exact = interpreter_in(fmt::format("{}/versions/{}/bin", pyenv_root, choice))) return exact;
  // "3.12" means the newest 3.12.
  const Strings releases = platform::glob_in(pyenv_root + "/versions", choice + ".*");
  if (releases.empty()) return std::nullopt;
  return interpreter_in(
      std::ranges::max(releases, {}, [](const std::string& path) { return Version::parse_start(file_name(path)); }) +
      "/bin");
}

std::optional<VenvSettings> read_venv_settings(const std::string& root) {
  const auto text = platform::read_start(root + "/pyvenv.cfg", 64 << 10);
  if (!text) return std::nullopt;
  VenvSettings settings;
  for (const std::string& line : split(*text, '\n')) {
    if (const auto value = rest_of_line(line, "=")) settings[lowercase(trim(line.substr(0, line.find('='))))] = *value;
  }
  return settings;
}

/// The folder that holds the real interpreter's bin and its standard library.
std::string base_prefix(const std::string& interpreter) {
  const std::string real = platform::final_target(interpreter);
  // A virtual environment can hold a copy of the interpreter in place of a link.
  auto settings = read_venv_settings(folder_of(folder_of(real)));
  return settings && settings->contains("home") ? folder_of(tidy_path(settings->at("home")))
                                                : folder_of(folder_of(real));
}

/// The name of the environment's folder under lib, as in "python3.12" or "python3.13t". Empty if it has none.
std::string library_folder_name(const std::string& interpreter, const std::string& root) {
  std::string real = file_name(platform::final_target(interpreter));
  if (real.starts_with("python3.")) return real;
  // conda adds a link python3.1 beside python3.12.
  const Strings folders = where(platform::glob_in(root, "lib/python3.*"),
                                [](const std::string& path) { return !platform::link_target(path); });
  return folders.empty() ? "" : file_name(folders.back());
}

Strings site_folders_under(const std::string& prefix, const std::string& python) {
  Strings folders{fmt::format("{}/local/lib/{}/dist-packages", prefix, python), prefix + "/lib/python3/dist-packages"};
  for (const char* lib : {"local/lib64", "local/lib", "lib", "lib64"})
    folders.push_back(fmt::format("{}/{}/{}/site-packages", prefix, lib, python));
  return folders;
}

std::optional<std::string> user_site_folder(const platform::System& system, const std::string& python) {
  if (!system.variable("PYTHONNOUSERSITE").value_or("").empty()) return std::nullopt;
  std::string base = system.variable("PYTHONUSERBASE").value_or("");
  if (base.empty()) base = system.variable("HOME").value_or("") + "/.local";
  return fmt::format("{}/lib/{}/site-packages", base, python);
}

/// The folders that a site folder's .pth files name. Their lines of code are passed over.
Strings folders_added_by(const std::string& site) {
  Strings folders;
  for (const std::string& file : platform::glob_in(site, "*.pth")) {
    for (const std::string& line : split(platform::read_start(file, 64 << 10).value_or(""), '\n')) {
      const bool is_path = !trim(line).empty() && !line.starts_with('#') && !line.starts_with("import ");
      if (is_path) folders.push_back(std::filesystem::path(site) / trim(line));
    }
  }
  return folders;
}

/// In the order of sys.path, each once.
Strings package_folders(const platform::System& system, const Strings& sites) {
  Strings candidates = system.entries("PYTHONPATH");
  for (const std::string& site : where(sites, platform::is_folder)) {
    candidates.push_back(site);
    append(candidates, folders_added_by(site));
  }
  Strings folders;
  Strings real_folders;
  for (const std::string& folder : where(candidates, platform::is_folder)) {
    const std::string real = platform::final_target(folder);
    if (has(real_folders, real)) continue;
    real_folders.push_back(real);
    folders.push_back(tidy_path(std::filesystem::absolute(folder)));
  }
  return folders;
}

std::string conda_program_of(const platform::System& system) {
  for (const char* variable : {"CONDA_EXE", "MAMBA_EXE"}) {
    if (const auto path = system.variable(variable)) return file_name(*path);
  }
  for (const char* name : {"conda", "mamba", "micromamba"}) {
    if (system.which(name)) return name;
  }
  return "conda";
}

}  // namespace

std::optional<std::string> active_interpreter(const platform::System& system) {
  for (const std::string& entry : system.entries("PATH")) {
    const std::string folder = entry.empty() ? "." : tidy_path(entry);
    auto found = interpreter_in(folder);
    const bool is_pyenv_shim =
        found && file_name(folder) == "shims" && platform::is_folder(folder_of(folder) + "/versions");
    if (is_pyenv_shim) found = pyenv_interpreter(system, folder_of(folder));
    if (found) return found;
  }
  return std::nullopt;
}

Result<std::string> named_interpreter(const platform::System& system, const std::string& name) {
  if (platform::is_folder(name)) {
    for (const char* below : {"/bin", "/.venv/bin", ""}) {
      if (const auto found = interpreter_in(name + below)) return *found;
    }
    return error("{}: this folder has no bin/python, so it is no Python environment", name);
  }
  if (const auto program = system.which(name)) return tidy_path(std::filesystem::absolute(*program));
  if (platform::link_target(name)) return tidy_path(std::filesystem::absolute(name));
  // conda lists every environment that it has made in this file.
  const auto known = platform::read_start(system.variable("HOME").value_or("") + "/.conda/environments.txt");
  for (const std::string& root : split(known.value_or(""), '\n')) {
    const auto found = !root.empty() && file_name(root) == name ? interpreter_in(root + "/bin") : std::nullopt;
    if (found) return *found;
  }
  return error("{} is not an interpreter, an environment's folder or the name of a conda environment",
               shell_word(name));
}

PythonEnvironment describe_environment(const platform::System& system, const std::string& interpreter) {
  PythonEnvironment environment{.interpreter = interpreter};
  if (!platform::exists(interpreter)) {
    environment.is_link_denied = errno == EACCES;
    environment.dead_link = platform::final_target(interpreter);
  }
  const std::string base = base_prefix(interpreter);
  auto venv = read_venv_settings(folder_of(folder_of(interpreter)));
  environment.root = venv ? folder_of(folder_of(interpreter)) : base;

  const std::string python = library_folder_name(interpreter, environment.root);
  environment.version = Version::parse_start(rest_of_line(python, "python").value_or(""));
  Strings sites = venv ? site_folders_under(environment.root, python) : Strings();
  if (!venv || lowercase((*venv)["include-system-site-packages"]) == "true") {
    if (const auto own = user_site_folder(system, python)) sites.push_back(*own);
    append(sites, site_folders_under(base, python));
  }
  environment.package_folders = package_folders(system, sites);

  if (venv) {
    if (venv->contains("uv")) environment.installer = Installer::uv;
  } else if (platform::is_folder(base + "/conda-meta")) {
    environment.installer = Installer::conda;
    environment.conda_program = conda_program_of(system);
  } else {
    environment.is_externally_managed = platform::exists(fmt::format("{}/lib/{}/EXTERNALLY-MANAGED", base, python));
  }
  for (const char* name : {"/../uv.lock", "/../poetry.lock", "/../../../pixi.lock"}) {
    if (const auto lock =
            venv || environment.conda_program ? platform::real_path(environment.root + name) : std::nullopt)
      environment.lock_file = lock;
  }
  return environment;
}

Observed<std::string> find_python_header(const PythonEnvironment& environment) {
  const std::string base = base_prefix(environment.interpreter);
  const std::string python = library_folder_name(environment.interpreter, environment.root);
  if (platform::glob_in(base, fmt::format("lib*/{}/os.py", python)).empty()) return {};
  // Up to Python 3.7, the folder's name ends in "m".
  const Strings headers = platform::glob_in(base, fmt::format("include/{}*/Python.h", python));
  if (headers.empty()) return Missing{Gap::absent, fmt::format("there is no {}/include/{}/Python.h", base, python)};
  return seen(headers.front(), "the interpreter's prefix");
}

}  // namespace gpucheck::checks
