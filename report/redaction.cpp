#include "report/redaction.hpp"

#include <arpa/inet.h>

#include "core/lists.hpp"
#include "core/paths.hpp"
#include "report/edit_texts.hpp"

namespace gpucheck::report {
namespace {

using Secrets = std::vector<std::pair<std::string, std::string>>;

constexpr std::string_view name_letters = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ._-@";

bool is_word_letter(const std::string& text, size_t at) {
  return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
}

void replace_whole_words(std::string& text, const std::string& secret, const std::string& cover) {
  for (size_t at = text.find(secret); at != std::string::npos; at = text.find(secret, at + 1)) {
    if ((is_word_letter(secret, 0) && is_word_letter(text, at - 1)) || is_word_letter(text, at + secret.size()))
      continue;
    text.replace(at, secret.size(), cover);
    at += cover.size() - 1;
  }
}

/// Covers the run of `letters` that follows each `lead`.
void cover_after(std::string& text, std::string_view lead, std::string_view letters, const std::string& cover) {
  for (size_t at = text.find(lead); at != std::string::npos; at = text.find(lead, at + 1)) {
    const size_t start = at + lead.size();
    const size_t end = std::min(text.find_first_not_of(letters, start), text.size());
    if (end > start && !is_word_letter(text, end)) text.replace(start, end - start, cover);
  }
}

/// A program's error can quote an address, with a host and a password in it. Fixes quote only public ones.
void cover_addresses(std::string& text) {
  for (size_t at = text.find("://"); at != std::string::npos; at = text.find("://", at + 1)) {
    const size_t start = at + 3;
    text.replace(start, text.find_first_of(" \n'\"", start) - start, "ADDRESS");
  }
}

/// Calls `visit` with each run of `letters`, the text before it and the start of the text after it.
void for_each_run(const std::string& line, std::string_view letters,
                  const std::function<void(std::string, std::string_view, const std::string&)>& visit) {
  for (size_t end = 0, start = 0; (start = line.find_first_of(letters, end)) != std::string::npos;) {
    end = std::min(line.find_first_not_of(letters, start), line.size());
    visit(line.substr(start, end - start), std::string_view(line).substr(0, start), line.substr(end, 24));
  }
}

/// A program's output names other machines: by their IP addresses, as NCCL's `host:pid:thread` and `host<port>`, and in
/// srun's errors.
void add_hosts_in(const std::string& line, Secrets& secrets) {
  in6_addr address{};
  // NVIDIA's versions have four numbers too.
  const bool names_versions = contains(line, "nvidia-") || contains(lowercase(line), "version");
  for_each_run(line, "0123456789.", [&](std::string word, std::string_view /*before*/, const std::string& after) {
    if (word.ends_with('.')) word.pop_back();
    const bool has_port = matches_glob("[<:][0-9]*", after);
    if ((has_port || !names_versions) && inet_pton(AF_INET, word.c_str(), &address) == 1)
      secrets.emplace_back(word, "ADDRESS");
  });
  for_each_run(line, "0123456789abcdefABCDEF:", [&](const std::string& word, auto /*before*/, const auto& /*after*/) {
    if (word.size() > 6 && inet_pton(AF_INET6, word.c_str(), &address) == 1) secrets.emplace_back(word, "ADDRESS");
  });
  for_each_run(line, name_letters, [&](const std::string& word, auto /*before*/, const std::string& after) {
    const bool is_nccls =
        contains(line, "NCCL") && (matches_glob("<[0-9]*>*", after) || matches_glob(":[0-9]*:[0-9]* [[]*", after));
    if (is_nccls && !Version::parse(word)) secrets.emplace_back(word, "OTHER_HOST");
  });
  const std::string range_letters = std::string(name_letters) + "[],";
  for_each_run(line, range_letters, [&](const std::string& word, std::string_view before, const std::string& after) {
    if (before.ends_with("srun: error: ") && after.starts_with(": task") && !Version::parse(word))
      secrets.emplace_back(word, "OTHER_HOST");
  });
}

/// A profile's description often names another host.
std::string without_description(const std::string& yaml) {
  return join(where(split(yaml, '\n'), [](const std::string& line) { return !line.starts_with("description:"); }),
              "\n");
}

Secrets secrets_in(const Report& report) {
  const Facts& facts = report.facts;
  const User user = facts.host.user.or_empty();
  Secrets secrets{{tidy_path(user.home.value_or("")), "/home/USER"}, {user.name, "USER"}};
  for (const std::string& host :
       {facts.host.name.value_or(""), facts.environment.variable("SLURMD_NODENAME").value_or("")})
    append(secrets, {{host, "HOST"}, {host.substr(0, host.find('.')), "HOST"}});
  for (const Gpu& gpu : facts.gpus) {
    for (const NvmlDevice& device : {gpu.nvml.or_empty(), gpu.nvml_afterwards.or_empty()}) {
      secrets.emplace_back(device.serial.value_or(""), "SERIAL");
      for (const GpuProcess& process : device.processes.or_empty())
        secrets.emplace_back(process.owner.value_or(""), process.owner == user.name ? "USER" : "OTHER");
    }
  }
  for (const JupyterKernel& kernel : facts.python.or_empty().jupyter_kernels) {
    if (!kernel.uses_this_environment) secrets.emplace_back(kernel.interpreter, "OTHER_PYTHON");
    if (kernel.name != "python3") secrets.emplace_back(kernel.name, "KERNEL");
  }
  for (const Waiver& waiver : report.waivers) {
    // A waiver can name a card that is no longer there.
    if (waiver.gpu && waiver.gpu->size() > 4 && parse_integer<uint64_t>(*waiver.gpu))
      secrets.emplace_back(*waiver.gpu, "SERIAL");
  }
  for (const std::string& line : facts.command ? facts.command->messages : Strings()) add_hosts_in(line, secrets);
  for (const PythonPackage& package : facts.python.or_empty().packages)
    add_hosts_in(package.run.or_empty().error.value_or(""), secrets);
  for (const std::string& group : user.groups) secrets.emplace_back(group, "GROUP");
  // These names tell nothing of a person or a place, and mean something else in a fix, a path or a profile.
  Strings common = words(
      "root users staff wheel sudo adm video render docker slurm sge munge gpu cuda nvidia tesla driver toolkit ubuntu "
      "debian centos rocky fedora linux");
  common.push_back(facts.host.os.or_empty().id);
  std::erase_if(secrets, [&](const auto& secret) { return secret.first.size() < 2 || has(common, secret.first); });
  std::ranges::stable_sort(secrets, std::greater(), [](const auto& secret) { return secret.first.size(); });
  return secrets;
}

}  // namespace

Report redacted(const Report& report) {
  const Secrets secrets = secrets_in(report);
  // These hold gpucheck's own words and numbers, which a user called burn or a host called cpu must not change.
  const Strings own_words = words("id check blocked_by like only skip bus_id gpus mode pattern soname");
  Report result = report;
  edit_texts(result, [&](std::string_view key, std::string& text) {
    if (has(own_words, key) || (Version::parse(text) && key != "serial" && key != "name" && key != "gpu")) return;
    for (const Waiver& waiver : report.waivers) {
      if (key == "reason" && text == waiver.reason) text = "REASON";
      if (contains(text, "Waived")) replace_whole_words(text, ": " + waiver.reason, ": REASON");
    }
    if (key == "definition") text = without_description(text);
    for (const auto& [secret, cover] : secrets) replace_whole_words(text, secret, cover);
    for (const char* lead : {"GPU-", "MIG-"}) cover_after(text, lead, "0123456789abcdefABCDEF-", "UUID");
    if (key != "fix") cover_addresses(text);
    cover_after(text, "job ", "0123456789", "0");
    // The kernel log has the serial number of a lost GPU, and the name of the program that met an Xid.
    for (const char* lead : {"Serial Number: ", "serial number is "}) cover_after(text, lead, "0123456789", "SERIAL");
    if (contains(text, "Xid")) cover_after(text, "name=", name_letters, "PROGRAM");
    cover_after(text, "/home/", name_letters, "USER");
  });
  Host& host = result.facts.host;
  if (host.name) *host.name = "HOST";
  if (host.user && host.user->id != 0) {
    host.user->name = "USER";
    host.user->id = 1000;
  }
  if (host.job) host.job->id = "0";
  return result;
}

}  // namespace gpucheck::report
