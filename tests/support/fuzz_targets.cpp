#include "tests/support/fuzz_targets.hpp"

#include <fcntl.h>

#include <filesystem>
#include <set>

#include "checks/explain/log_answer.hpp"
#include "checks/probes/headers.hpp"
#include "checks/probes/kernel_log.hpp"
#include "checks/probes/module_files.hpp"
#include "checks/probes/modulefile.hpp"
#include "checks/probes/nvcc_output.hpp"
#include "checks/probes/probes.hpp"
#include "core/json/json.hpp"
#include "encoder/encoder.hpp"
#include "encoder/io/clip_reader.hpp"
#include "fleet/fleet_file.hpp"
#include "fleet/node_range.hpp"
#include "fleet/transports/pods.hpp"
#include "platform/elf/shared_object.hpp"
#include "platform/elf/symbols.hpp"
#include "platform/os/files.hpp"
#include "preflight/preflight.hpp"
#include "preflight/rules/binaries.hpp"
#include "preflight/source/lexer.hpp"
#include "report/formats.hpp"
#include "tests/support/fuzz_samples.hpp"
#include "tests/support/machines.hpp"
#include "tests/support/sandbox.hpp"

namespace gpucheck::tests {
namespace {

const Sandbox& fuzz_box() {
  static const Sandbox box;
  return box;
}

bool fuzz_version(const std::string& input) {
  const auto start = Version::parse_start(input);
  holds(!start || input.starts_with(start->text()), "the version is not how the text starts");
  const auto version = Version::parse(input);
  if (!version) return false;
  holds(version->text() == input && start == version, "the spelling is lost");
  holds(std::is_eq(version->against(version->first(2))) && version->first(2) <= *version,
        "its start is no bound on it");
  return true;
}

bool fuzz_node_range(const std::string& input) {
  const auto nodes = fleet::expand_nodes(input);
  if (!nodes) return false;
  for (const std::string& node : *nodes)
    holds(shell_word(node) == node && !node.starts_with('-') && !contains(node, "/"),
          "a name is not safe in a command");
  const Strings again = fleet::expand_nodes(fleet::as_range(*nodes)).value_or(Strings());
  holds(std::set(again.begin(), again.end()) == std::set(nodes->begin(), nodes->end()), "folding changes the nodes");
  return true;
}

bool fuzz_elf(const std::string& input) {
  const platform::SharedObject object = platform::inspect_shared_object(fuzz_box().write("object", input));
  holds(input.starts_with("\177ELF") || object.state == FileState::damaged,
        "what is no ELF file is not called damaged");
  try {
    const platform::SymbolTable symbols{platform::ElfFile(input)};
    holds(!symbols.defines("absent") || contains(input, "absent"), "a symbol is found that is not there");
    holds(symbols.undefined().size() + symbols.versions().size() <= input.size(), "there are more symbols than bytes");
  } catch (const platform::DamagedFile&) {
    // which is the right answer to most inputs
  }
  const auto file = preflight::parse_binary(input);
  if (!file) return false;
  holds(file->fatbins.size() + file->needed_libraries.size() <= input.size(), "more is found than the file can hold");
  static const checks::Lab lab = checks::labs_of(parse("extends: inf5063").value()).back();
  preflight::Problems found;
  preflight::judge_binary("object", *file, lab, found);
  return !found.found.empty();
}

bool fuzz_y4m(const std::string& input) {
  const platform::Descriptor file(open(fuzz_box().write("clip", input).c_str(), O_RDONLY | O_CLOEXEC));
  const auto format = encoder::read_clip_format(file.number());
  if (!format || !format->is_y4m) return false;
  holds(std::min({format->width, format->height, format->rate, format->rate_scale}) >= 1 &&
            std::max(format->width, format->height) <= encoder::largest_side,
        "a size or a rate is out of range");
  holds(std::max(format->pixel_aspect.width, format->pixel_aspect.height) <= UINT16_MAX &&
            std::min(format->pixel_aspect.width, format->pixel_aspect.height) >= 1,
        "a pixel's shape does not fit a JPEG");
  std::vector<uint8_t> frame(std::min(encoder::frame_bytes(format->width, format->height), input.size()));
  encoder::ClipReader reader(file.number(), *format);
  try {
    while (reader.read(frame))
      holds(contains(input, std::string(frame.begin(), frame.end())), "a frame is not from the file");
  } catch (const std::runtime_error&) {
    return false;
  }
  holds(reader.frames() * frame.size() + reader.leftover_bytes() < input.size(), "more is read than there is");
  return reader.frames() > 0;
}

/// Returns whether something is found that fails in the lab.
bool preflight_finds(const std::string& folder, const std::string& file, const std::string& input) {
  static const profiles::Profile lab = parse("extends: inf5063").value();
  if (file != "a.cu") fuzz_box().write(folder + "/a.cu", "int main() {}");
  fuzz_box().write(folder + "/" + file, input);
  const auto findings = preflight::Preflight(fuzz_box().system(), {.effort = preflight::Effort::read}, lab)
                            .check({fuzz_box().path(folder)});
  const auto failures =
      where(findings.value_or(std::vector<Finding>()), [](const Finding& one) { return one.status == Status::fail; });
  for (const Finding& failure : failures)
    holds(!failure.fix.empty() && failure.locations, "a failure lacks its fix or its place");
  return !failures.empty();
}

bool fuzz_source(const std::string& input) {
  const char* end = input.data();
  int line = 1;
  for (const preflight::Token& token : preflight::tokenize(input, nullptr)) {
    if (token.kind == preflight::Token::Kind::line_end) continue;
    holds(token.text.data() >= end && !token.text.empty(), "tokens overlap, or one is empty");
    line += static_cast<int>(std::count(end, token.text.data(), '\n'));
    holds(token.line == line, "a token has the wrong line");
    line += static_cast<int>(std::ranges::count(token.text, '\n'));
    end = token.text.data() + token.text.size();
  }
  return preflight_finds("source", "a.cu", input);
}

bool fuzz_makefile(const std::string& input) { return preflight_finds("make", "Makefile", input); }
bool fuzz_cmake(const std::string& input) { return preflight_finds("cmake", "CMakeLists.txt", input); }
bool fuzz_script(const std::string& input) { return preflight_finds("script", "build.sh", input); }
bool fuzz_meson(const std::string& input) { return preflight_finds("meson", "meson.build", input); }

bool fuzz_proc(const std::string& input) {
  static const std::string text = [] {
    for (const char* file : {"proc/driver/nvidia/version", "proc/modules", "proc/cmdline", "etc/os-release",
                             "etc/modprobe.d/a.conf", "lib/modules/1/modules.dep",
                             "sys/bus/pci/devices/0000:01:00.0/device", "sys/bus/pci/devices/0000:01:00.0/class"})
      fuzz_box().link(file, fuzz_box().path("text"));
    fuzz_box().write("sys/bus/pci/devices/0000:01:00.0/vendor", "0x10de\n");
    return "text";
  }();
  fuzz_box().write(text, input);
  const platform::System system = fuzz_box().system();
  Facts facts = healthy_machine();
  break_cuda(facts, 100);
  facts.host.os = checks::probe_host(system).os;
  facts.pci = checks::probe_pci(system);
  facts.kernel = checks::probe_kernel(system, "1", false);
  facts.kernel.log = checks::parse_kernel_log(input);
  holds(!facts.kernel.loaded || contains(input, facts.kernel.loaded->version.text()),
        "the module's version is not in the text");
  holds(judged(facts).verdict == Verdict::fail, "a machine on which CUDA does not start has passed");
  return facts.kernel.loaded || !facts.kernel.log->xids.empty() || !facts.kernel.blocks->empty() ||
         facts.host.os->version;
}

bool fuzz_tool_text(const std::string& input) {
  std::vector<ModuleFolder> folders = checks::folders_in_tcl(input);
  append(folders, checks::folders_in_lua(input));
  for (const ModuleFolder& folder : folders) holds(folder.path.starts_with('/'), "a module's folder is not absolute");
  holds(shell_words(shell_word(input)) == Strings{input}, "quoting changes a word");
  const std::array found{!folders.empty(), checks::parse_nvcc_version(input).has_value(),
                         !checks::parse_gpu_codes(input).empty(), checks::parse_dry_run(input).top.has_value(),
                         checks::compiler_limit_in(input, "gcc").has_value()};
  return has(found, true);
}

bool fuzz_log(const std::string& input) {
  const std::vector<checks::LogMessage> whole = checks::messages_in(input);
  checks::LogScanner scanner;
  for (const char byte : input) scanner.feed({&byte, 1});
  holds(mapped(scanner.finish(), &checks::LogMessage::line) == mapped(whole, &checks::LogMessage::line),
        "the answer depends on how a log is cut up");
  if (whole.empty()) return false;
  holds(!contains(checks::general_answer(whole), "\x1b"), "text from a log can steer a terminal");
  return true;
}

bool fuzz_profile(const std::string& input) {
  const auto load = [](const std::string& yaml) {
    const auto read = [&](const std::string& /*path*/) { return Result<std::string>(yaml); };
    return profiles::load_profile({.read = read, .check_ids = mapped(checks::all_checks(), &checks::Check::id)},
                                  "lab.yaml");
  };
  const auto profile = load(input);
  if (!profile) return false;
  // Every report carries its profile so, and `profile show` prints it for a file.
  const std::string written = profiles::to_yaml(*profile);
  holds(parse(written).map(profiles::to_yaml) == written, "a profile changes when it is saved in a report");
  holds(load(written).map(profiles::to_yaml) == written, "a profile changes when it is written to a file");
  return true;
}

bool fuzz_fleet_file(const std::string& input) {
  const profiles::Library library{
      .read = [](const std::string& /*path*/) { return Result<std::string>("gpu: {count: 8}"); },
      .check_ids = {"health.ecc"}};
  const auto file = fleet::parse_fleet_file(library, input, "fleet.yaml", "2027-01-01");
  if (!file) return false;
  for (const std::string& node : file->nodes())
    holds(file->profile_of(node) != nullptr, "a listed node has no profile");
  for (const Waiver& waiver : file->waivers)
    holds(!waiver.reason.empty() && waiver.line > 0, "a waiver has no reason or line");
  return true;
}

bool fuzz_kubectl(const std::string& input) {
  const auto node = fleet::read_node_line(input);
  if (node) holds(!node->gpus.empty() || fleet::why_unusable(*node, {}), "a node with no GPU counts as usable");
  const auto pod = fleet::read_pod_line(input);
  if (pod)
    holds(pod->stage == fleet::PodState::Stage::running || !pod->reason.empty(), "a pod does not run, for no reason");
  return node || pod;
}

bool fuzz_report(const std::string& input) {
  const auto report = read_json<Report>(input);
  if (!report) return false;
  const std::string written = write_json(*report);
  holds(write_json(read_json<Report>(written).value()) == written, "a report changes when it is written and read");
  const Report again = judged(report->facts, "extends: inf5063", report->selection);
  for (const report::Format format :
       {report::Format::text, report::Format::junit, report::Format::markdown, report::Format::prometheus})
    holds(!contains(report::render(again, format, {.verbose = true}), "\x1b"),
          "text from a report can steer a terminal");
  return true;
}

std::vector<FuzzTarget> text_fuzz_targets() {
  return {
      {"version", fuzz_version, {"535.104.05", "12.10"}},
      {"node-range", fuzz_node_range, {"gpu[08-11,20],login", "r[1-2]n[9-10]-ib"}},
      {"elf", fuzz_elf, binary_samples()},
      {"y4m",
       fuzz_y4m,
       {"YUV4MPEG2 W2 H2 F30000:1001 Ip A128:117 C420jpeg XCOLORRANGE=FULL\nFRAME\nabcdefFRAME Xa\nghijklFRA"}},
      {"source", fuzz_source, source_samples()},
      {"makefile", fuzz_makefile, makefile_samples()},
      {"cmake", fuzz_cmake, cmake_samples()},
      {"script",
       fuzz_script,
       {"#!/bin/sh\nA=sm_86\ncd .\nfor f in *.cu; do\n  nvcc -arch=${A} \"$f\" \\\n -o a\ndone\nnvcc -arch=$A a.cu && "
        "./a.out | tee log\n"}},
      {"meson",
       fuzz_meson,
       {"project('p', 'cuda', default_options : ['cpp_std=c++17'])\ns = files('a.cu')\nexecutable('a', s, cuda_args : "
        "['-arch=sm_86']) # a\n"}},
      {"proc", fuzz_proc, proc_samples()},
      {"tool-text", fuzz_tool_text, tool_text_samples()},
      {"log",
       fuzz_log,
       {"[rank0]: \x1b[31mThe NVIDIA driver on your system is too\n12:00:01 old (found version 12040)\x1b[0m\r\n",
        "Unsupported gpu architecture 'compute_89'\nlibcudart.so.13: cannot open shared object file\nCUDA error 35",
        "NVRM: Xid (PCI:0000:05:00): 79\nversion `GLIBCXX_3.4.30' not found\nValue 'c++20' is not defined for option "
        "'std'"}},
      {"profile",
       fuzz_profile,
       {std::string(embedded_contents(fixtures(), "every-key.yaml")), "extends: inf5063\nos: {id: &a [x, y], arch: *a}",
        "name: ‘a’\ngpu: {name: [“*A100*”, \"‘b’\"]}"}},
      {"fleet-file",
       fuzz_fleet_file,
       {"nodes:\n  a[1-4]: hgx.yaml\n  b: runtime\nwaivers:\n- {check: health.ecc, nodes: a2, gpu: 3, reason: x, "
        "until: 2027-01-31}"}},
      {"kubectl",
       fuzz_kubectl,
       {"a\t[{\"key\":\"k\"}]\ttrue\t[{\"type\":\"Ready\",\"status\":\"True\"}]\t{\"nvidia.com/gpu\":\"8\"}",
        "p\t\t{\"phase\":\"Pending\",\"containerStatuses\":[{\"state\":{\"waiting\":{\"reason\":\"ErrImagePull\"}}}]"
        "}"}},
      {"report",
       fuzz_report,
       {write_json(judged(healthy_machine())), std::string(embedded_contents(fixtures(), "h100.json"))}}};
}

}  // namespace

const std::vector<FuzzTarget>& fuzz_targets() {
  static const std::vector<FuzzTarget> targets = [] {
    std::vector<FuzzTarget> all = text_fuzz_targets();
    append(all, file_fuzz_targets());
    return all;
  }();
  return targets;
}

}  // namespace gpucheck::tests
